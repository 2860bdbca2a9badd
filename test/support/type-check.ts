import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./snippets.js";
import { tempDir } from "./temp-dir.js";

/** `same<A, B>()` compiles only if each type is assignable to the other, and neither is `any`. */
const SAME = `
type Differ<A, B> = 0 extends 1 & (A | B) ? [never] : [A, B] extends [B, A] ? [] : [never];
declare function same<A, B>(...differ: Differ<A, B>): void;
`;

/** Compiles files in a project that has the built package installed, in one run. Gives the compiler's complaints. */
export function typeErrors(files: Record<string, string>, moreOptions = {}) {
  const project = tempDir();
  mkdirSync(join(project, "node_modules"));
  symlinkSync(ROOT, join(project, "node_modules/sidereal"), "junction");
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2023",
    lib: ["es2023"],
    types: ["node"],
    typeRoots: [join(ROOT, "node_modules/@types")],
    skipLibCheck: true,
    noEmit: true,
    ...moreOptions,
  };
  const all = {
    ...files,
    "same.d.ts": SAME,
    "package.json": '{ "type": "module" }',
    "tsconfig.json": JSON.stringify({ compilerOptions }),
  };
  for (const [name, text] of Object.entries(all)) writeFileSync(join(project, name), text);
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const { status, stdout, stderr } = spawnSync(process.execPath, [tsc], { cwd: project, encoding: "utf8" });
  return status === 0 ? "" : `${stdout}${stderr}`.slice(0, 6000) || "tsc did not run";
}

/** A decoded value as a TypeScript expression. */
export function expressionOf(value): string {
  if (typeof value === "bigint") return `${value}n`;
  if (Array.isArray(value)) return `[${value.map(expressionOf).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const members = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}: ${expressionOf(member)}`);
  return `{ ${members.join(", ")} }`;
}

/** Equal for two values that differ only in their numbers, in long texts such as addresses, and in repeated items. */
export function outlineOf(value): string {
  if (typeof value === "string") return /^[a-zA-Z_]{1,32}$|^utf8$/.test(value) ? value : `${value.startsWith("0x")}`;
  if (Array.isArray(value)) return `[${[...new Set(value.map(outlineOf))].join()}]`;
  if (value === null) return "null";
  if (typeof value !== "object") return typeof value;
  const members = Object.entries(value).map(([key, member]) => `${key}:${outlineOf(member)}`);
  return `{${members.join()}}`;
}
