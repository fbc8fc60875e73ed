import lessons from "all-lessons";
import { useRef } from "preact/hooks";
import { useSignal } from "../bench/signal.ts";
import { Button, Controls } from "../kit/controls.tsx";
import { Icon } from "./icon.tsx";
import { site } from "./site.ts";
import { theme } from "./theme.ts";

function Reset() {
  const dialog = useRef<HTMLDialogElement>(null);
  const then = (action?: () => void) => (): void => {
    dialog.current?.close();
    action?.();
  };
  return (
    <>
      <Button kind="quiet" onClick={() => dialog.current?.showModal()}>
        <Icon name="reset" />
        Reset
      </Button>
      <dialog ref={dialog} aria-labelledby="reset">
        <h2 id="reset">Start again?</h2>
        <p>This deletes the keys, the clock's setting and the progress, of this page or of every lesson.</p>
        <Controls>
          <Button kind="quiet" onClick={then()}>
            Keep it all
          </Button>
          <Button onClick={then(() => site.resetAll())}>Reset everything</Button>
          <Button kind="primary" onClick={then(() => site.resetHere())}>
            Reset this page
          </Button>
        </Controls>
      </dialog>
    </>
  );
}

export function Header({ isMenuOpen, onMenu }: { isMenuOpen: boolean; onMenu(): void }) {
  const { solved } = useSignal(site);
  const done = lessons.filter(({ id }) => solved.includes(id)).length;
  return (
    <header class="top">
      <button
        type="button"
        class="button quiet menu"
        aria-expanded={isMenuOpen}
        aria-controls="contents"
        onClick={onMenu}
      >
        <Icon name="menu" label="Lessons" />
      </button>
      <a class="brand" href="#/">
        <Icon name="logo" />
        Brink <span>Learn Redis</span>
      </a>
      <div class="progress">
        <span class="track" style={{ "--done": `${(100 * done) / lessons.length}%` }} />
        {done} of {lessons.length} solved
      </div>
      <Reset />
      <Button kind="quiet" onClick={() => theme.toggle()}>
        <Icon
          name="theme"
          label={useSignal(theme).name === "dark" ? "Use the light theme" : "Use the dark theme"}
        />
      </Button>
    </header>
  );
}
