import { useLayoutEffect, useRef } from "preact/hooks";

/** Calls the latest `action` every `millis` of real time, or never while that is false. */
export function useInterval(action: () => void, millis: number | false): void {
  const latest = useRef(action);
  latest.current = action;
  useLayoutEffect(() => {
    if (millis === false) return;
    const timer = setInterval(() => latest.current(), millis);
    return () => clearInterval(timer);
  }, [millis]);
}
