// Keeps each crate's top-level modules in layers: they import each other by name, and in no circle.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const crates = join(fileURLToPath(import.meta.url), "..", "..", "crates");

/** The first name of each path in what follows `crate::`, which is one path or a group in braces. */
function heads(text) {
  if (!text.startsWith("{")) return [text.match(/^(\w+|\*)/)[0]];
  let group = text.slice(1, text.indexOf(";"));
  while (/\{[^{}]*\}/.test(group)) group = group.replace(/\{[^{}]*\}/g, "");
  return group.split(",").flatMap((path) => path.match(/\w+|\*/)?.[0] ?? []);
}

/** What a file that is `depth` modules below its crate's root takes from that root. */
function importsOf(source, depth) {
  const code = source.replace(/\/\/.*/g, "");
  const [outer, ...inline] = code.split(/^(?=mod \w+ \{)/m);
  return [outer, ...inline].flatMap((part, index) => {
    const root = new RegExp(`(?<![\\w:])(?:crate::|(?:super::){${depth + Math.min(index, 1)}})(?!super)`, "g");
    return [...part.matchAll(root)].flatMap((found) => heads(part.slice(found.index + found[0].length)));
  });
}

/** A list of modules that starts and ends with the same one, if there is such a list. */
function findCircle(graph, trail = [], done = new Set()) {
  for (const next of trail.length ? graph.get(trail.at(-1)).keys() : graph.keys()) {
    if (trail.includes(next)) return [...trail.slice(trail.indexOf(next)), next];
    const circle = !done.has(next) && findCircle(graph, [...trail, next], done);
    if (circle) return circle;
    done.add(next);
  }
  return null;
}

test("imports are found in groups, in inline paths and through super", () => {
  const source = "use crate::{a::{B, c}, D};\n// crate::e\nfn f() { super::g::h() }\nmod tests {\nuse super::*;\n}";
  assert.deepEqual(importsOf(source, 1), ["a", "D", "g"]);
});

test("a circle is found and named", () => {
  const graph = (edges) => new Map(Object.entries(edges).map(([from, to]) => [from, new Set(to)]));
  assert.deepEqual(findCircle(graph({ a: "b", b: "c", c: "b" })), ["b", "c", "b"]);
  assert.equal(findCircle(graph({ a: "bc", b: "c", c: "" })), null);
});

for (const crate of readdirSync(crates)) {
  const src = join(crates, crate, "src");
  const files = readdirSync(src, { recursive: true }).filter((file) => /(?<!^lib|^main)\.rs$/.test(file));
  const moduleOf = (file) => file.split(sep)[0].replace(/\.rs$/, "");
  // For each module, the modules that it imports, each with a file that does so.
  const graph = new Map(files.map((file) => [moduleOf(file), new Map()]));
  const throughRoot = [];
  for (const file of files) {
    for (const name of importsOf(readFileSync(join(src, file), "utf8"), file.split(sep).length)) {
      if (!graph.has(name)) throughRoot.push(`${file}: ${name}`);
      else if (name !== moduleOf(file)) graph.get(moduleOf(file)).set(name, file);
    }
  }

  test(`${crate} imports from modules by name, not through its root`, () => assert.deepEqual(throughRoot, []));

  test(`${crate} has no circle of modules`, () => {
    const circle = findCircle(graph) ?? [];
    assert.deepEqual(circle.slice(1).map((to, at) => `${graph.get(circle[at]).get(to)} imports ${to}`), []);
  });
}
