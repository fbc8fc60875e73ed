import { render } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSignal } from "../bench/signal.ts";
import { Workbench } from "../bench/workbench.tsx";
import { SideBar, Welcome } from "./contents.tsx";
import { Header } from "./header.tsx";
import { LessonView } from "./lesson-view.tsx";
import { type Place, site, WORKBENCH } from "./site.ts";

function Content({ id, lesson, bench, problem }: Place) {
  if (problem !== undefined) {
    return (
      <div class="lesson">
        <h1 tabIndex={-1}>This page could not start</h1>
        <p class="summary">{problem}. Check your connection, and reload.</p>
      </div>
    );
  }
  if (bench === undefined) return null;
  return (
    <>
      {id === WORKBENCH ? (
        <h1 class="visually-hidden" tabIndex={-1}>
          Workbench
        </h1>
      ) : (
        <div class="reading">
          {lesson ? <LessonView lesson={lesson} bench={bench} /> : <Welcome bench={bench} />}
        </div>
      )}
      <Workbench bench={bench} />
    </>
  );
}

function Page() {
  const { place } = useSignal(site);
  const [isMenuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const name = place.lesson?.title ?? (place.id === WORKBENCH ? "Workbench" : undefined);
    document.title = `${name ? `${name} · ` : ""}Learn Redis with Brink`;
    setMenuOpen(false);
    // The keyboard and a screen reader go on from the top of the new page.
    main.current?.querySelector("h1")?.focus({ preventScroll: true });
  }, [place]);
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key === "Escape") setMenuOpen(false);
      const isTyping = (event.target as Element).closest("input, [contenteditable], dialog") !== null;
      if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      main.current?.querySelector<HTMLElement>(".terminal input")?.focus();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  return (
    <div class="page" data-menu={isMenuOpen}>
      <Header isMenuOpen={isMenuOpen} onMenu={() => setMenuOpen(!isMenuOpen)} />
      <SideBar onPick={() => setMenuOpen(false)} />
      <button
        type="button"
        class="veil"
        tabIndex={-1}
        aria-label="Close the menu"
        onClick={() => setMenuOpen(false)}
      />
      <main
        class={place.id === WORKBENCH ? "whole" : "split"}
        ref={main}
        aria-busy={!place.bench && !place.problem}
      >
        <Content {...place} />
      </main>
    </div>
  );
}

addEventListener("hashchange", () => site.follow());
document.addEventListener("visibilitychange", () => site.place.bench?.saver.flush());
render(<Page />, document.body);
site.follow();
