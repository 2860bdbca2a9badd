import { readdirSync, readFileSync } from "node:fs";
import { posix, resolve, sep } from "node:path";
import { expect, test } from "vitest";

/** A folder imports only from those before it. */
const STAGES = [
  "base",
  "sandbox",
  "chain",
  "decode",
  "notify",
  "watch",
  "submit",
  "workers",
  "verify",
  "backstop",
  "activity",
  "store",
  "app",
];
/** More files than this in one folder, tests aside, are a heap. */
const MOST_FILES = 18;
const root = resolve(import.meta.dirname, "../src");

const stageOf = (path) => (path === "index.ts" ? "app" : path.split("/")[0]);

function allowed(from, to) {
  const [own, other] = [stageOf(from), stageOf(to)];
  if (!STAGES.includes(own) || !STAGES.includes(other)) return false;
  if (own === other) return true;
  // The sandbox shares no code with the client, so that the two cannot agree on a mistake.
  if (other === "sandbox") return own === "app";
  return STAGES.indexOf(other) < STAGES.indexOf(own);
}

/** What a file imports, types included. */
function imports(file, source) {
  const found = source.matchAll(/(?:from|import)\s*\(?\s*"(\.[^"]+)\.js"/g);
  return [...found].map(([, path]) => `${posix.join(posix.dirname(file), path)}.ts`);
}

/** One circle for each edge that closes one, as "a > b > a". */
function circles(edges) {
  const found = new Set();
  const done = new Set();
  const visit = (node, path) => {
    if (path.includes(node)) found.add([...path.slice(path.indexOf(node)), node].join(" > "));
    if (path.includes(node) || done.has(node)) return;
    for (const [from, to] of edges) if (from === node) visit(to, [...path, node]);
    done.add(node);
  };
  for (const [from] of edges) visit(from, []);
  return [...found];
}

const files = readdirSync(root, { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll(sep, "/"))
  .filter((file) => /(?<!\.test)\.ts$/.test(file));
const edges = files.flatMap((file) => imports(file, readFileSync(resolve(root, file), "utf8")).map((to) => [file, to]));

// The sandbox extends the SDK for the whole process, so no test that runs beside it would show such a fault.
test("only the sandbox decodes with the Stellar SDK, which lags the network, or extends it", () => {
  const usesSdk = /\b(fromXdr|fromXDR|validateXdr|decodeStream|scValToNative|Address\.from)|sdk-additions\.js/;
  const users = files.filter((file) => usesSdk.test(readFileSync(resolve(root, file), "utf8")));
  expect(users).toContain("sandbox/replay.ts");
  expect(users.filter((file) => !file.startsWith("sandbox/"))).toEqual(["base/sdk-additions.ts"]);
});

test("imports point one way", () => {
  expect(edges.length).toBeGreaterThan(100);
  expect(edges.filter(([from, to]) => !allowed(from, to))).toEqual([]);
});

test.each([
  ["chain/a.ts", 'import type { B } from "../watch/b.js";'],
  ["verify/x/a.ts", 'await import("../../store/b.js");'],
  ["sandbox/a.ts", 'export { b } from "../chain/b.js";'],
  ["workers/a.ts", 'import "../sandbox/b.js";'],
  ["base/errors.ts", 'import { b } from "../chain/b.js";'],
  ["submit/a.ts", 'import { b } from "../workers/b.js";'],
  ["loose.ts", 'import { b } from "./base/b.js";'],
])("%s may not hold %s", (file, source) => {
  expect(imports(file, source).map((to) => allowed(file, to))).toEqual([false]);
});

test("no files import each other in a circle", () => {
  expect(circles(edges)).toEqual([]);
});

test("a circle is found however long it is, and two ways to one file are none", () => {
  const diamond = ["ab", "ac", "bd", "cd"].map((pair) => pair.split(""));
  expect(circles(diamond)).toEqual([]);
  expect(circles([...diamond, ["d", "a"]])).toEqual(["a > b > d > a"]);
});

test("no folder is a heap", () => {
  const folders = files
    .filter((file) => !/\.generated\.ts$|^store\/migrations\//.test(file))
    .map((file) => posix.dirname(file));
  const count = (folder) => folders.filter((other) => other === folder).length;
  expect([...new Set(folders)].filter((folder) => count(folder) > MOST_FILES)).toEqual([]);
});
