import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder that is removed after the test. */
export function tempDir() {
  const directory = mkdtempSync(join(tmpdir(), "sidereal-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}
