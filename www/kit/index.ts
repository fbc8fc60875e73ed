// All that a picture needs.
export { useSignal } from "../bench/signal.ts";
export type { PictureProps } from "../lesson.ts";
export * from "./controls.tsx";
export * from "./format.ts";
export * from "./hooks.ts";
export * from "./plot.tsx";
