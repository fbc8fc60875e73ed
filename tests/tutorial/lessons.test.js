// Every lesson, from its first step to its challenge. LESSON=name,name picks some.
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

for (const lesson of lessons) {
  test(`${lesson.id}: a wrong answer fails, and the solution passes`, async () => {
    const { steps, challenge } = lesson;
    const page = await visit(browser, `${site.url}/#/${lesson.id}`);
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
    await assertAccessible(page);
    assert.deepEqual(page.errors, []);
    await page.context().close();
  });
}
