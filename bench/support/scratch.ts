import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const root = mkdtempSync(join(tmpdir(), "sidereal-bench-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
let paths = 0;

/** A path that nothing has used, in a folder that is removed when the run ends. */
export function scratchPath(name: string): string {
  return join(root, `${++paths}-${name}`);
}

/** For what several rows share. */
export function lazy<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}
