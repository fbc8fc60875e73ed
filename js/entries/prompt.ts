// `brinkdb/prompt`: what the program's prompt does with a line, for any runtime and any screen.
export { complete, hint } from "../cli/assist.ts";
export { formatted, quoted } from "../cli/format.ts";
export { type Topic, topicOf } from "../cli/help.ts";
export type { Aggregate, Scalar, Value } from "../cli/resp.ts";
export { type Screen, Session } from "../cli/session.ts";
export { toBytes, toText, wordsOf } from "../cli/split.ts";
