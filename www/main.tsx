import lessons from "all-lessons";
import { open } from "brinkdb";
import { render } from "preact";
import "./styles/site.css";
import "./app/theme.ts";
import { LessonView } from "./app/lesson-view.tsx";
import { Bench } from "./bench/bench.ts";
import { Clock } from "./bench/clock.ts";
import { Prompt } from "./bench/prompt.tsx";

let bench: Bench | undefined;

function show(): void {
  const lesson = lessons.find(({ id }) => location.hash === `#/${id}`) ?? lessons[0];
  render(null, document.body);
  bench?.close();
  bench = new Bench(open, new Clock());
  lesson.setup?.(bench.store);
  Object.assign(globalThis, { brink: bench });
  render(
    <main class="split">
      <div class="reading">
        <LessonView lesson={lesson} bench={bench} />
      </div>
      <div class="bench">
        <Prompt terminal={bench.terminals.A} client="A" />
        <Prompt terminal={bench.terminals.B} client="B" />
      </div>
    </main>,
    document.body,
  );
}

addEventListener("hashchange", show);
show();
