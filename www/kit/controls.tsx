// The controls and frames that pictures are made of.
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";

/** Each is a colour in styles/tokens.css, as `var(--blue)`, with a wash for backgrounds, as `var(--blue-soft)`. */
export type Tone = "accent" | "good" | "bad" | "warn" | "blue" | "violet" | "teal" | "pink" | "muted";

interface Parent {
  children: ComponentChildren;
}

interface ButtonProps extends Parent {
  onClick(): void;
  kind?: "primary" | "plain" | "quiet";
  disabled?: boolean;
}

export function Button({ kind = "plain", onClick, disabled, children }: ButtonProps) {
  return (
    <button type="button" class={`button ${kind}`} disabled={disabled} onClick={() => onClick()}>
      {children}
    </button>
  );
}

interface SliderProps {
  label: string;
  value: number;
  min: number;
  max: number;
  step?: number;
  format?(value: number): string;
  onChange(value: number): void;
}

export function Slider({ label, format = String, onChange, ...range }: SliderProps) {
  const id = useId();
  return (
    <div class="slider">
      <label for={id}>{label}</label>
      <span aria-hidden="true">{format(range.value)}</span>
      <input
        id={id}
        type="range"
        {...range}
        aria-valuetext={format(range.value)}
        onInput={(event) => onChange(event.currentTarget.valueAsNumber)}
      />
    </div>
  );
}

interface ChoiceProps<T> {
  label: string;
  value: T;
  options: readonly (T | readonly [value: T, label: string])[];
  onChange(value: NoInfer<T>): void;
}

/** One of a few, side by side. */
export function Choice<T extends string | number>({ label, value, options, onChange }: ChoiceProps<T>) {
  const name = useId();
  return (
    <div class="choice" role="radiogroup" aria-label={label}>
      {options.map((option) => {
        const [own, text] = (Array.isArray(option) ? option : [option, option]) as [T, string];
        return (
          <label key={own}>
            <input type="radio" name={name} checked={own === value} onChange={() => onChange(own)} />
            <span>{text}</span>
          </label>
        );
      })}
    </div>
  );
}

/** A row of controls, which wraps. */
export function Controls({ children }: Parent) {
  return <div class="controls">{children}</div>;
}

/** The frame of a picture. Pass `busy` while work runs that the tests and screenshots should wait for. */
export function Figure(props: Parent & { title: string; caption?: ComponentChildren; busy?: boolean }) {
  return (
    <figure class="figure" aria-label={props.title} aria-busy={props.busy}>
      <div class="figure-title">{props.title}</div>
      {props.children}
      {props.caption && <figcaption>{props.caption}</figcaption>}
    </figure>
  );
}

/** A row of `Stat`s. */
export function Stats({ children }: Parent) {
  return <dl class="stats">{children}</dl>;
}

export function Stat({ label, value, tone }: { label: string; value: ComponentChildren; tone?: Tone }) {
  return (
    <div class="stat">
      <dt>{label}</dt>
      <dd style={{ color: tone && `var(--${tone})` }}>{value}</dd>
    </div>
  );
}
