import { useState } from "preact/hooks";
import type { Bench } from "../bench/bench.ts";
import { Button } from "../kit/controls.tsx";
import type { Action, Challenge, Move } from "../lesson.ts";
import { Actions } from "./actions.tsx";
import { Paragraphs } from "./prose.tsx";

function isAction(move: Move): move is Action {
  return typeof move === "string" || "run" in move || "skip" in move;
}

interface Props {
  challenge: Challenge;
  bench: Bench;
  onSolved(): void;
}

export function ChallengeCard({ challenge, bench, onSolved }: Props) {
  const [verdict, setVerdict] = useState<{ result: true | string; attempt: number }>();
  const check = async (): Promise<void> => {
    let result: true | string;
    try {
      result = await challenge.check(bench.store, bench.clock, bench.open);
    } catch (error) {
      // Most often a key of another type.
      result = `Reading your answer failed: ${(error as Error).message}`;
    }
    setVerdict({ result, attempt: (verdict?.attempt ?? 0) + 1 });
    if (result === true) onSolved();
  };
  return (
    <section class="challenge" aria-labelledby="challenge">
      <h2 id="challenge">Your turn</h2>
      <Paragraphs text={challenge.task} />
      <Button kind="primary" onClick={check}>
        Check my answer
      </Button>
      <div role="status">
        {verdict && (
          <div key={verdict.attempt} class={`verdict ${verdict.result === true ? "solved" : "unsolved"}`}>
            <Paragraphs
              text={verdict.result === true ? "**Solved.** Well done." : `**Not yet.** ${verdict.result}`}
            />
          </div>
        )}
      </div>
      <details>
        <summary>Hint</summary>
        <Paragraphs text={challenge.hint} />
      </details>
      {challenge.solution.every(isAction) && (
        <details>
          <summary>One solution</summary>
          <Actions actions={challenge.solution} bench={bench} />
        </details>
      )}
    </section>
  );
}
