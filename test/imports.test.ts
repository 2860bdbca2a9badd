import { readdirSync, readFileSync } from "node:fs";
import { posix, resolve, sep } from "node:path";
import { expect, test } from "vitest";

const STAGES = ["base", "chain", "watch", "workers", "verify", "backstop", "store", "app"];
const root = resolve(import.meta.dirname, "../src");

/** Files at the top of src/ lie beneath every stage, and index.ts above them all. */
function allowed(from: string, to: string) {
  const [own, other] = [from, to].map((path) =>
    path.includes("/") ? path.split("/")[0] : path === "index.ts" ? "app" : "",
  );
  if (other === "" || own === other) return true;
  // The sandbox shares no code with the client, so that the two cannot agree on a mistake.
  if (own === "sandbox" || other === "sandbox") return own === "app";
  return STAGES.includes(other) && STAGES.indexOf(other) < STAGES.indexOf(own);
}

function imports(file: string, source: string) {
  const found = source.matchAll(/(?:from|import)\s*\(?\s*"(\.[^"]+)\.js"/g);
  return [...found].map(([, path]) => `${posix.join(posix.dirname(file), path)}.ts`);
}

const files = readdirSync(root, { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll(sep, "/"))
  .filter((file) => /(?<!\.test)\.ts$/.test(file));

// The sandbox extends the SDK for the whole process, so no test that runs beside it would show such a fault.
test("only the sandbox decodes with the Stellar SDK, which lags the network, or extends it", () => {
  const usesSdk = /\b(fromXdr|fromXDR|validateXdr|decodeStream|scValToNative|Address\.from)|sdk-additions\.js/;
  const users = files.filter((file) => usesSdk.test(readFileSync(resolve(root, file), "utf8")));
  expect(users).toContain("sandbox/replay.ts");
  expect(users.filter((file) => !file.startsWith("sandbox/"))).toEqual(["sdk-additions.ts"]);
});

test("imports point one way", () => {
  const edges = files.flatMap((file) =>
    imports(file, readFileSync(resolve(root, file), "utf8")).map((to) => [file, to]),
  );
  expect(edges.length).toBeGreaterThan(100);
  expect(edges.filter(([from, to]) => !allowed(from, to))).toEqual([]);
});

test.each([
  ["chain/a.ts", 'import type { B } from "../watch/b.js";'],
  ["verify/x/a.ts", 'await import("../../store/b.js");'],
  ["sandbox/a.ts", 'export { b } from "../chain/b.js";'],
  ["workers/a.ts", 'import "../sandbox/b.js";'],
  ["errors.ts", 'import { b } from "./chain/b.js";'],
])("%s may not hold %s", (file, source) => {
  expect(imports(file, source).map((to) => allowed(file, to))).toEqual([false]);
});
