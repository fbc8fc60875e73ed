// Small things that outlast a reload. Sites under other paths of the origin keep their own.

export const SITE = `brink-tutorial:${new URL(".", location.href).pathname}`;

export function recall<T>(name: string, fits: (value: unknown) => value is T): T | undefined {
  try {
    const value: unknown = JSON.parse(localStorage.getItem(`${SITE}:${name}`) ?? "null");
    return fits(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined forgets it. */
export function remember(name: string, value: unknown): void {
  try {
    if (value === undefined) localStorage.removeItem(`${SITE}:${name}`);
    else localStorage.setItem(`${SITE}:${name}`, JSON.stringify(value));
  } catch {
    // The browser refuses storage. The workbench says so when it cannot save its data.
  }
}

export function isText(value: unknown): value is string {
  return typeof value === "string";
}

export function isTexts(value: unknown): value is string[] {
  return Array.isArray(value) && value.every(isText);
}
