// Loads the files of groups/. Each exports `commands`, from a name to a generator of its arguments or to:
//
//   args(g)                    The arguments. Arrays are flattened and numbers become text.
//   weight                     How often it is drawn, against 1 for the others.
//   before(g), after(g)        Whole commands to send around it, which the mutator leaves alone.
//   tame(words, g)             After mutation: changes, in place, what would be slow or depend on real time.
//   normalise(reply, words)    Drops what may differ, such as order. Never called with an error.
//   same(ours, theirs, words)  In place of equality, for what `normalise` cannot express.
//
// A file that brings a type also exports `types`: for each, `create(g, key)` and `read(key)` give a command.
import { readdirSync } from "node:fs";

export const groups = new Map();
export const specs = new Map();
export const types = new Map();

const folder = new URL("groups/", import.meta.url);
for (const file of readdirSync(folder).sort()) {
  const module = await import(new URL(file, folder));
  groups.set(file.replace(/\.js$/, ""), Object.keys(module.commands));
  for (const [name, spec] of Object.entries(module.commands)) {
    specs.set(name, typeof spec === "function" ? { args: spec } : spec);
  }
  for (const [name, type] of Object.entries(module.types ?? {})) types.set(name, type);
}
