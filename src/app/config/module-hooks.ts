// Node's module hooks for a config that is code. They run on a thread of their own, and touch no other module.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { LoadHook, ResolveHook } from "node:module";
import { fileURLToPath } from "node:url";
import { transformSync } from "@swc/wasm-typescript";

/** The query of a config's URL, and of the local files that it imports. Its value is new at each reload. */
const MARK = "sidereal-config";
const LIBRARY = new URL("../../index.js", import.meta.url).href;

const markOf = (url: string | undefined) => (url?.startsWith("file:") ? new URL(url).searchParams.get(MARK) : null);

export const resolve: ResolveHook = (specifier, context, next) => {
  const mark = markOf(context.parentURL);
  if (mark === null) return next(specifier, context);
  // The copy that is running, wherever it is installed: another copy's errors would not be recognised.
  if (specifier === "sidereal") return next(LIBRARY, context);
  if (!/^\.\.?\//.test(specifier)) return next(specifier, context);
  const url = new URL(specifier, context.parentURL);
  // TypeScript has `./jobs.ts` imported as `./jobs.js`, or as `./jobs`.
  const typed = new URL(url.href.replace(/(?:\.(m?)js)?$/, ".$1ts"));
  const found = !existsSync(url) && existsSync(typed) ? typed : url;
  found.searchParams.set(MARK, mark);
  return next(found.href, context);
};

/**
 * Types are replaced by spaces, and nothing else is touched. A `buildArgs` is part of its worker's terms by its text, so
 * a compiler that printed the code anew could change those terms with each of its releases.
 */
export const load: LoadHook = async (url, context, next) => {
  if (markOf(url) === null || !/\.m?ts$/.test(new URL(url).pathname)) return next(url, context);
  const path = fileURLToPath(url);
  const text = (await readFile(path, "utf8")).replaceAll("\r\n", "\n");
  try {
    return { format: "module", source: transformSync(text, { mode: "strip-only" }).code, shortCircuit: true };
  } catch (fault) {
    // The fault also has the line's text, which may hold a secret.
    const { startLine, message } = Object(fault);
    throw new SyntaxError(`${path}:${startLine}: ${message}`);
  }
};
