// Who did what and when, a lane for each; and things as tiles, coloured by their state.
import { Legend, type Tone } from "../kit/index.ts";
import "./lanes.css";

export interface Span {
  lane: string;
  from: number;
  to: number;
  label: string;
  tone: Tone;
  /** What the tone means, for those who cannot see it. */
  note?: string;
  /** Drawn as an outline: waiting, stalled or dead. */
  idle?: boolean;
}

interface LanesProps {
  lanes: readonly string[];
  spans: readonly Span[] | undefined;
  /** Milliseconds shown, and between two ticks. */
  end: number;
  tick: number;
}

export function time(millis: number): string {
  return millis > 0 && millis < 1000 ? `${Math.round(millis)} ms` : `${Number((millis / 1000).toFixed(1))} s`;
}

export function Lanes({ lanes, spans = [], end, tick }: LanesProps) {
  const share = (millis: number): string => `${(100 * millis) / end}%`;
  const ticks = Array.from({ length: Math.ceil(end / tick) }, (_, at) => at * tick);
  return (
    <div class="lanes" style={{ "--tick": share(tick) }}>
      {lanes.map((name) => (
        <div class="lanes-row" key={name}>
          <span>{name}</span>
          <ol aria-label={name}>
            {spans
              .filter(({ lane, from }) => lane === name && from < end)
              .sort((one, other) => one.from - other.from)
              .map(({ from, to, label, note, tone, idle }, at) => (
                <li
                  key={at}
                  class={idle ? "idle" : undefined}
                  title={label}
                  style={{ ...toned(tone), left: share(from), width: share(Math.min(to, end) - from) }}
                >
                  {label}
                  <span class="visually-hidden">
                    {note && `, ${note}`}
                    {`, from ${time(from)} to ${time(Math.min(to, end))}`}
                  </span>
                </li>
              ))}
          </ol>
        </div>
      ))}
      <div class="lanes-axis" aria-hidden="true">
        {ticks.map((at) => (
          <span key={at} style={{ left: share(at) }}>
            {at === 0 ? 0 : time(at)}
          </span>
        ))}
      </div>
    </div>
  );
}

/** Sets `--tone` and `--wash` for the styles. */
export function toned(tone: Tone): Record<string, string> {
  return { "--tone": `var(--${tone})`, "--wash": `var(--${tone}-soft)` };
}

interface TilesProps<State extends string> {
  /** What a tile stands for, in the plural. */
  label: string;
  tiles: readonly State[];
  /** The tone of each state. Muted ones are drawn empty, and bad or warning ones round. */
  tones: Record<State, Tone>;
  size: number;
}

export function Tiles<State extends string>({ label, tiles, tones, size }: TilesProps<State>) {
  const items = (Object.keys(tones) as State[]).map((state) => ({
    label: `${tiles.filter((tile) => tile === state).length} ${state}`,
    tone: tones[state],
  }));
  return (
    <div>
      <div class="tiles" role="img" aria-label={label} style={{ "--size": `${size}px` }}>
        {tiles.map((state, at) => (
          <i key={at} data-tone={tones[state]} style={toned(tones[state])} />
        ))}
      </div>
      <Legend items={items} />
    </div>
  );
}

/** What a run came to. It is read out when it changes. */
export function Outcome({ tone = "muted", text }: { tone?: Tone; text: string | undefined }) {
  return (
    <p class="outcome" aria-live="polite" style={toned(tone)}>
      {text ?? "Running…"}
    </p>
  );
}
