// The built tutorial in Chromium, driven as a learner would.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { siteOptions } from "../../scripts/build/site.js";
import { inRoot } from "../../scripts/shell.js";
import { serve, temporaryFolder } from "../support/process.js";

export const DESKTOP = { width: 1440, height: 900 };
export const PHONE = { width: 390, height: 844 };

/** Every lesson, or those named in LESSON. Their pictures are left out, since those need a page. */
export async function readLessons() {
  const outfile = join(temporaryFolder(), "lessons.cjs");
  const withoutPictures = {
    name: "without-pictures",
    setup: (build) => build.onLoad({ filter: /\.(tsx|css)$/ }, () => ({ contents: "", loader: "empty" })),
  };
  const plugins = [...siteOptions.plugins, withoutPictures];
  await build({
    ...siteOptions,
    plugins,
    entryPoints: ["all-lessons"],
    outfile,
    format: "cjs",
    logLevel: "error",
  });
  const lessons = (await import(pathToFileURL(outfile))).default.default;
  return lessons.filter(({ id }) => process.env.LESSON?.split(",").includes(id) ?? true);
}

export function serveSite() {
  return serve(process.execPath, [inRoot("dist", "cli.js"), "tutorial", "--port", "0"]);
}

/** A page in a profile of its own. `page.errors` collects what the console would show in red. */
export async function visit(browser, url, options) {
  const context = await browser.newContext({ viewport: DESKTOP, reducedMotion: "reduce", ...options });
  const page = await context.newPage();
  page.errors = [];
  page.on("console", (message) => message.type() === "error" && page.errors.push(message.text()));
  page.on("pageerror", (error) => page.errors.push(error.stack));
  await page.goto(url);
  await settled(page);
  return page;
}

/** Waits for the page, and for every picture that says it is busy. */
export function settled(page) {
  const isSettled = () => document.querySelector("h1") && !document.querySelector("[aria-busy=true]");
  return page.waitForFunction(isSettled, undefined, { timeout: 120_000 });
}

export async function openLesson(page, lesson) {
  await page.evaluate((id) => location.assign(`#/${id}`), lesson.id);
  await page.getByRole("heading", { level: 1, name: lesson.title, exact: true }).waitFor();
  await settled(page);
}

export async function reset(page, button = "Reset this page") {
  await page.getByRole("button", { name: "Reset", exact: true }).click();
  await page.getByRole("button", { name: button }).click();
  await settled(page);
}

/** Clicks every command of the steps, a turn of the event loop apart. */
export async function followSteps(page) {
  await page.evaluate(async () => {
    for (const button of document.querySelectorAll(".step .action")) {
      button.click();
      await new Promise((resolve) => setTimeout(resolve));
    }
  });
  await settled(page);
}

export function promptOf(page, client = "A") {
  return page.getByRole("textbox", { name: client === "A" ? "Command" : "Client B", exact: true });
}

export async function type(page, line, client = "A") {
  const prompt = promptOf(page, client);
  if (client === "B" && !(await prompt.isVisible()))
    await page.getByRole("button", { name: "Second client" }).click();
  await prompt.fill(line);
  await prompt.press("Enter");
}

/** Makes the moves of a challenge's `solution` or `wrong`. */
export async function play(page, moves) {
  const lesson = page.locator(".lesson");
  for (const move of moves) {
    if (typeof move === "string") await type(page, move);
    else if (move.run) await type(page, move.run, move.client);
    else if (move.skip) await page.evaluate((seconds) => brink.clock.advance(seconds * 1000), move.skip);
    else if (move.set) await lesson.getByLabel(move.set, { exact: true }).fill(String(move.to));
    else {
      const named = { name: move.press, exact: true };
      await lesson.getByRole("button", named).or(lesson.getByRole("radio", named)).click();
    }
    if (move.press || move.set) await settled(page);
  }
}

/** Resolves to what the challenge says. */
export async function check(page) {
  await page.evaluate(() => document.querySelector(".verdict")?.classList.add("read"));
  await page.getByRole("button", { name: "Check my answer" }).click();
  return page.locator(".verdict:not(.read)").innerText();
}

export async function assertAccessible(page) {
  if (!(await page.evaluate(() => "axe" in window)))
    await page.addScriptTag({ path: createRequire(import.meta.url).resolve("axe-core/axe.min.js") });
  const findings = await page.evaluate(async () => {
    const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    return serious.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
  });
  assert.deepEqual(findings, []);
}
