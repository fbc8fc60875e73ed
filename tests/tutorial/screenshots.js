// node tests/tutorial/screenshots.js LESSON FOLDER [LABEL...]
// Builds the site, follows the lesson's steps, presses the controls with these labels, and takes the whole lesson
// at desktop and phone width, light and dark.
import { join } from "node:path";
import { buildSite } from "../../scripts/build/site.js";
import { launchChromium } from "../support/chromium.js";
import { DESKTOP, followSteps, PHONE, play, serveSite, settled, visit } from "./site.js";

const [id, folder, ...labels] = process.argv.slice(2);
if (folder === undefined) throw new Error("give a lesson's name and a folder");
await buildSite();
const [browser, site] = await Promise.all([launchChromium(), serveSite()]);
try {
  for (const [name, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
    const page = await visit(browser, `${site.url}/#/${id}`, { viewport });
    await followSteps(page);
    await play(
      page,
      labels.map((press) => ({ press })),
    );
    const hidden = await page.locator(".reading").evaluate((pane) => pane.scrollHeight - pane.clientHeight);
    await page.setViewportSize({ ...viewport, height: viewport.height + hidden });
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
      await settled(page);
      const path = join(folder, `${id}-${name}-${colorScheme}.png`);
      await page.screenshot({ path, fullPage: true });
      console.log(path);
    }
    for (const error of page.errors) console.error(error);
  }
} finally {
  await Promise.all([browser.close(), site.stop()]);
}
