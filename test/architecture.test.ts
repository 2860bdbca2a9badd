import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";

const inSource = (path) => resolve(import.meta.dirname, "../src", path);
const page = readFileSync(inSource("../docs/internals/architecture.md"), "utf8");

test("each step of the three journeys names a file, and something that the file defines", () => {
  const steps = [...page.matchAll(/ {2}(\S+\.ts) +([\w.]+)$/gm)];
  const defines = (path, name) => {
    const definition = new RegExp(`(class|function\\*?|const) ${name}\\b|^ +(private |async )*${name}[(:<]`, "m");
    return existsSync(inSource(path)) && definition.test(readFileSync(inSource(path), "utf8"));
  };
  const wrong = steps.filter(([, path, names]) => !names.split(".").every((name) => defines(path, name)));
  expect(steps.length).toBeGreaterThan(30);
  expect(wrong.map(([step]) => step.trim())).toEqual([]);
});

test("every source file that the text names exists", () => {
  const paths = [...page.matchAll(/`([\w/-]+\.ts)`/g)].map(([, path]) => path);
  expect(paths.length).toBeGreaterThan(10);
  expect(paths.filter((path) => !existsSync(inSource(path)))).toEqual([]);
});
