// wasm-bindgen's glue keeps its one instance in module variables. Inside a function, the same variables
// belong to one call, which gives each store an instance of its own.
import { Failure } from "../shell.js";

const HEADER = "// Written by scripts/build/glue.js.\n";
const EXPORT = /^export (?=(?:class|function|const|enum) (\w+))/gm;

/**
 * @param {boolean} holds
 * @param {string} what
 */
function expect(holds, what) {
  if (!holds) throw new Failure(`wasm-bindgen's glue has changed; scripts/build/glue.js expects ${what}`);
}

/**
 * The part of a file before its loaders, and the names that it exports.
 * @param {string} text
 * @param {string} loaders
 */
function bindings(text, loaders) {
  expect(text.split(loaders).length === 2, `\`${loaders}\` once`);
  const body = text.slice(0, text.indexOf(loaders));
  const names = Array.from(body.matchAll(EXPORT), (match) => match[1]);
  expect(names.includes("Core"), "an exported class `Core`");
  return { body, names };
}

/** @param {string} glue */
export function wrapGlue(glue) {
  const { body, names } = bindings(glue, "async function __wbg_load(");
  for (const needed of [
    "function __wbg_get_imports() {",
    "function __wbg_finalize_init(instance, module) {",
  ]) {
    expect(body.includes(needed), `\`${needed}\``);
  }

  // A store's instance is collected whole. A finalizer would only add a call into it, perhaps after a trap.
  const finalizer = /^const CoreFinalization = [^;]+;/m;
  expect(finalizer.test(body), "`CoreFinalization`");
  const inner = body
    .replace(finalizer, "const CoreFinalization = { register() {}, unregister() {} };")
    .replace(/^\/\* @ts-self-types.*/, "")
    .replace(EXPORT, "");
  expect(!/^(import|export)\b|import\.meta/m.test(inner), "no other import or export");

  return `${HEADER}export function instantiate(module) {
${inner}
__wbg_finalize_init(new WebAssembly.Instance(module, __wbg_get_imports()), module);
return { memory: wasm.memory, ${names.join(", ")} };
}
`;
}

/** @param {string} types */
export function wrapGlueTypes(types) {
  const { body, names } = bindings(types, "export type InitInput ");
  return `${HEADER}${body.replace(EXPORT, "declare ")}
export type { ${names.join(", ")} };

/** Makes a new instance of the engine, with a memory of its own. */
export function instantiate(module: WebAssembly.Module): {
  memory: WebAssembly.Memory;
${names.map((name) => `  ${name}: typeof ${name};`).join("\n")}
};
`;
}
