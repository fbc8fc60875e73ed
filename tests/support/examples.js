// The code blocks of the documentation. docs/development.md describes the convention.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { parse } from "acorn";
import { inRoot } from "../../scripts/shell.js";

const FENCE = /^ *(`{3,})(.*)\n([\s\S]*?)^ *\1 *$/gm;

/** Every page, as `{ page, blocks: [{ code, line, test }] }`. `test` is the file that a marked block names. */
export function pages() {
  const docs = readdirSync(inRoot("docs"), { recursive: true }).map((name) => `docs/${name}`);
  return ["README.md", ...docs]
    .filter((page) => page.endsWith(".md") && existsSync(inRoot(page)))
    .map((page) => ({ page, blocks: blocksOf(readFileSync(inRoot(page), "utf8")) }));
}

export function blocksOf(markdown) {
  const text = markdown.replaceAll("\r\n", "\n");
  return [...text.matchAll(FENCE)]
    .filter((match) => /^(js|javascript)\b/.test(match[2]))
    .map((match) => ({
      code: match[3],
      line: text.slice(0, match.index).split("\n").length + 1,
      test: match[2].match(/\btest=(\S+)/)?.[1],
    }));
}

/** The blocks that are marked as run by one test file, each with its page. */
export function examplesFor(testFile) {
  return pages().flatMap(({ page, blocks }) =>
    blocks.filter(({ test }) => test === testFile).map((block) => ({ page, ...block })),
  );
}

export function parseModule(code, onComment) {
  return parse(code, { ecmaVersion: "latest", sourceType: "module", onComment });
}

/**
 * One module that runs the blocks in order, with the page's own line numbers. Each block opens a scope inside
 * the last, so it sees earlier names and may also declare them again.
 */
export function toModule(blocks) {
  let text = 'import __assert from "node:assert/strict";';
  for (const { code, line } of blocks) {
    text += `;{${"\n".repeat(line - text.split("\n").length)}${rewrite(code)}`;
  }
  return text + "}".repeat(blocks.length);
}

/** Makes imports dynamic, and turns `expression; // => value` into an assertion. */
function rewrite(code) {
  const comments = [];
  const program = parseModule(code, comments);
  const source = (node) => code.slice(node.start, node.end);
  const edits = program.body
    .filter((node) => node.type === "ImportDeclaration")
    .map((node) => [node, dynamicImport(node) + source(node).replace(/[^\n]/g, "")]);

  const statements = [...nodesOf(program)].filter((node) => node.type === "ExpressionStatement");
  for (const { value, start } of comments.filter(({ value }) => value.trimStart().startsWith("=>"))) {
    const statement = statements.find(({ end }) => end <= start && code.slice(end, start).trim() === "");
    if (!statement) throw new Error(`\`//${value}\` does not follow an expression statement`);
    const { expression } = statement;
    const expected = value.trimStart().slice("=>".length);
    edits.push([{ start: expression.start, end: expression.start }, "__assert.deepEqual("]);
    edits.push([{ start: expression.end, end: expression.end }, `, (${expected}))`]);
  }

  edits.sort(([a], [b]) => b.start - a.start);
  return edits.reduce((text, [{ start, end }, put]) => text.slice(0, start) + put + text.slice(end), code);
}

function dynamicImport({ specifiers, source }) {
  const module = `(await import(${source.raw}))`;
  const bindings = specifiers.map(({ type, local, imported }) => {
    const value = type === "ImportNamespaceSpecifier" ? module : `${module}.${imported?.name ?? "default"}`;
    return `const ${local.name} = ${value} ?? __assert.fail("${local.name} is not exported");`;
  });
  return `;${module}; ${bindings.join(" ")}`;
}

function* nodesOf(node) {
  yield node;
  for (const child of Object.values(node).flat()) if (child?.type) yield* nodesOf(child);
}
