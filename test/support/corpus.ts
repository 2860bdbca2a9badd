import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

const root = process.env.SIDEREAL_CORPUS ?? resolve(import.meta.dirname, "../../../shared/corpus");

/** The corpus is real ledger data that is kept outside the project. Use as `describe.skipIf(!hasCorpus)`. */
export const hasCorpus = existsSync(join(root, "MANIFEST.json"));

export function corpusPath(...parts: string[]) {
  return join(root, ...parts);
}
