import type { Bench } from "../bench/bench.ts";
import { useSignal } from "../bench/signal.ts";
import type { Listed, Picture } from "../lesson.ts";
import { Actions } from "./actions.tsx";
import { ChallengeCard } from "./challenge.tsx";
import { Paragraphs } from "./prose.tsx";

function Drawn({ picture: Picture, bench }: { picture: Picture; bench: Bench }) {
  const { store, clock, revision, changed, open, run } = useSignal(bench);
  return <Picture {...{ store, clock, revision, changed, open, run }} />;
}

export function LessonView({ lesson, bench }: { lesson: Listed; bench: Bench }) {
  return (
    <article class="lesson">
      <p class="eyebrow">{lesson.chapter}</p>
      <h1>{lesson.title}</h1>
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
      <ChallengeCard challenge={lesson.challenge} bench={bench} onSolved={() => {}} />
      <section class="in-worker">
        <h2>In a Worker</h2>
        <Paragraphs text={lesson.worker.text} />
        <pre class="code" tabIndex={0}>
          {lesson.worker.code.trim()}
        </pre>
      </section>
    </article>
  );
}
