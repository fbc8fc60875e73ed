const PATHS = {
  menu: "M4 7h16M4 12h16M4 17h16",
  pause: "M9 6v12M15 6v12",
  play: "M8 5.5v13l10-6.5z",
  up: "m6 15 6-6 6 6",
  down: "m6 9 6 6 6-6",
  check: "m5 12.5 4.5 4.5L19 7.5",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  reset: "M4 5v5h5M4.5 10a8 8 0 1 1 0 5",
  logo: "M5 13h9v6M14.5 6.6a1.4 1.4 0 1 0 0 2.8 1.4 1.4 0 0 0 0-2.8",
};

/** With a label it stands for that word. Without, it is decoration. */
export function Icon({ name, label }: { name: keyof typeof PATHS; label?: string }) {
  return (
    <>
      <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
        <path d={PATHS[name]} />
      </svg>
      {label && <span class="visually-hidden">{label}</span>}
    </>
  );
}
