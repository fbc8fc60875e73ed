import lessons from "all-lessons";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import type { Bench } from "../bench/bench.ts";
import { useSignal } from "../bench/signal.ts";
import type { Listed, Picture } from "../lesson.ts";
import { Actions } from "./actions.tsx";
import { ChallengeCard } from "./challenge.tsx";
import { Code } from "./code.tsx";
import { Paragraphs } from "./prose.tsx";
import { site } from "./site.ts";

function Drawn({ picture: Picture, bench }: { picture: Picture; bench: Bench }) {
  const { store, clock, revision, changed, open, run } = useSignal(bench);
  // The learner can put anything under a key that a picture reads. The next command may mend it.
  const [error, retry] = useErrorBoundary();
  useLayoutEffect(() => {
    if (error) retry();
  }, [revision]);
  if (error) return <p class="broken">This picture cannot be drawn: {error.message}</p>;
  return <Picture {...{ store, clock, revision, changed, open, run }} />;
}

function Neighbour({ lesson, rel }: { lesson: Listed | undefined; rel: "prev" | "next" }) {
  return lesson ? (
    <a href={`#/${lesson.id}`} rel={rel}>
      <small>{rel === "prev" ? "Previous" : "Next"}</small> {lesson.title}
    </a>
  ) : null;
}

export function LessonView({ lesson, bench }: { lesson: Listed; bench: Bench }) {
  const at = lessons.indexOf(lesson);
  return (
    <article class="lesson">
      <p class="eyebrow">
        Lesson {at + 1} · {lesson.chapter}
      </p>
      <h1 tabIndex={-1}>{lesson.title}</h1>
      <p class="summary">{lesson.summary}</p>
      {lesson.steps.map(({ title, text, commands, picture, after }) => (
        <section class="step" key={title}>
          <h2>{title}</h2>
          <Paragraphs text={text} />
          {commands && <Actions actions={commands} bench={bench} />}
          {picture && <Drawn picture={picture} bench={bench} />}
          {after && <Paragraphs text={after} />}
        </section>
      ))}
      <ChallengeCard challenge={lesson.challenge} bench={bench} onSolved={() => site.mark(lesson.id, true)} />
      <section class="in-worker">
        <h2>In a Worker</h2>
        <Paragraphs text={lesson.worker.text} />
        <Code code={lesson.worker.code.trim()} />
      </section>
      <nav class="neighbours" aria-label="Previous and next">
        <Neighbour lesson={lessons[at - 1]} rel="prev" />
        <Neighbour lesson={lessons[at + 1]} rel="next" />
      </nav>
    </article>
  );
}
