// Every lesson, from its first step to its challenge, after the server has gone. LESSON=name,name picks some.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/chromium.js";
import {
  assertAccessible,
  check,
  followSteps,
  openLesson,
  play,
  readLessons,
  reset,
  serveSite,
  visit,
} from "./site.js";

const [lessons, browser, site] = await Promise.all([readLessons(), launchChromium(), serveSite()]);
after(() => Promise.all([browser.close(), site.stop()]));
const page = await visit(browser, site.url);
for (const lesson of lessons.filter(({ engine }) => engine)) await openLesson(page, lesson);
await page.waitForLoadState("load");
await page.evaluate(() => document.fonts.ready.then(() => {}));
await site.stop();

for (const lesson of lessons) {
  test(`${lesson.id}: a wrong answer fails, and the solution passes`, async () => {
    const { steps, challenge } = lesson;
    page.errors.length = 0;
    await openLesson(page, lesson);
    await play(page, challenge.wrong);
    assert.match(await check(page), /^Not yet/);

    await reset(page);
    await followSteps(page);
    const errors = await page.locator(".terminal .error").allInnerTexts();
    const meant = steps.flatMap(({ commands = [] }) => commands).filter(({ fails }) => fails);
    assert.equal(errors.length, meant.length, errors.join("\n"));
    assert.match(await check(page), /^Not yet/, "the steps alone must not solve the challenge");
    await play(page, challenge.solution);
    assert.match(await check(page), /^Solved/);
    assert.deepEqual(await page.locator(".lesson > section > .broken").allInnerTexts(), []);
    await assertAccessible(page);
    assert.deepEqual(page.errors, []);
  });
}
