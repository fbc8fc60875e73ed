// The lessons by chapter: in the side bar, and on the first page.
import lessons from "all-lessons";
import type { Bench } from "../bench/bench.ts";
import { useSignal } from "../bench/signal.ts";
import { CHAPTERS } from "../lesson.ts";
import { Actions } from "./actions.tsx";
import { Icon } from "./icon.tsx";
import { site, WORKBENCH } from "./site.ts";

const SAMPLE = [
  'SET greeting "hello, world" EX 120',
  "RPUSH todo learn build ship",
  "ZADD scores 420 ada 310 grace 180 alan",
];

function Chapters({ isFull }: { isFull: boolean }) {
  const { solved, place } = useSignal(site);
  return CHAPTERS.map((chapter) => {
    const own = lessons.filter((lesson) => lesson.chapter === chapter);
    return own.length === 0 ? null : (
      <section key={chapter}>
        <h2>{chapter}</h2>
        <ol>
          {own.map((lesson) => (
            <li key={lesson.id}>
              <a href={`#/${lesson.id}`} aria-current={place.id === lesson.id ? "page" : undefined}>
                <span class={solved.includes(lesson.id) ? "mark done" : "mark"}>
                  {solved.includes(lesson.id) ? (
                    <Icon name="check" label="Solved:" />
                  ) : (
                    lessons.indexOf(lesson) + 1
                  )}
                </span>
                <span>{lesson.title}</span>
                {isFull && <small>{lesson.summary}</small>}
              </a>
            </li>
          ))}
        </ol>
      </section>
    );
  });
}

export function SideBar({ onPick }: { onPick(): void }) {
  const { id } = useSignal(site).place;
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: Enter on a link is a click too
    <nav id="contents" class="contents" aria-label="Lessons" onClick={onPick}>
      <a href="#/" aria-current={id === "" ? "page" : undefined}>
        Welcome
      </a>
      <a href={`#/${WORKBENCH}`} aria-current={id === WORKBENCH ? "page" : undefined}>
        Workbench
      </a>
      <Chapters isFull={false} />
      <a class="small-print" href="licences.txt">
        Licences
      </a>
    </nav>
  );
}

export function Welcome({ bench }: { bench: Bench }) {
  const { solved } = useSignal(site);
  const next = lessons.find(({ id }) => !solved.includes(id)) ?? lessons[0];
  return (
    <article class="lesson welcome">
      <h1 tabIndex={-1}>
        Learn Redis <em>by using it.</em>
      </h1>
      <p class="summary">
        {lessons.length} short lessons, from your first key to rate limits, caches and queues. Brink, an
        engine that speaks Redis, is running in this page. There is nothing to install, and your data stays in
        your browser.
      </p>
      <div class="controls">
        <a class="button primary" href={`#/${next.id}`}>
          {solved.length > 0 ? `Go on with ${next.title}` : "Start the first lesson"}
        </a>
        <a class="button" href={`#/${WORKBENCH}`}>
          Open the workbench
        </a>
      </div>
      <section class="sample">
        <h2>Or click one, and watch</h2>
        <Actions actions={SAMPLE} bench={bench} />
      </section>
      <div class="catalogue">
        <Chapters isFull />
      </div>
    </article>
  );
}
