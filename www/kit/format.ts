// Numbers as people read them.

export function count(value: number): string {
  return Math.round(value).toLocaleString("en");
}

/** 12K, 1.5M: for an axis. */
export function compact(value: number): string {
  return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

export function percent(share: number, digits = 0): string {
  return `${(share * 100).toFixed(digits)}%`;
}

export function bytes(size: number): string {
  if (size < 1024) return `${Math.round(size)} B`;
  return size < 1024 ** 2 ? `${(size / 1024).toFixed(1)} KB` : `${(size / 1024 ** 2).toFixed(1)} MB`;
}

/** The two largest units, as in "2 h 5 min". Parts of a second count as a whole one. */
export function duration(millis: number): string {
  const seconds = Math.ceil(millis / 1000);
  const parts: [number, string][] = [
    [Math.floor(seconds / 86_400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "min"],
    [seconds % 60, "s"],
  ];
  const first = parts.findIndex(([amount]) => amount > 0);
  if (first < 0) return "0 s";
  const shown = parts.slice(first, first + 2).filter(([amount]) => amount > 0);
  return shown.map(([amount, unit]) => `${count(amount)} ${unit}`).join(" ");
}
