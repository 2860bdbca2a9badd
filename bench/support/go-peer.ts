import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { mainnetStore } from "./mainnet-store.js";
import { start } from "./processes.js";
import { lazy, scratchPath } from "./scratch.js";

/** The peer reads its CPU time with a call that Windows lacks. */
export const hasGo = process.platform !== "win32" && spawnSync("go", ["version"]).status === 0;
export const NO_GO = "not run: the peer needs Go, on Linux or macOS";

const program = lazy(async () => {
  const path = scratchPath("peer");
  const cwd = join(import.meta.dirname, "../go");
  const { status, stderr } = spawnSync("go", ["build", "-o", path, "."], { cwd, encoding: "utf8" });
  assert(status === 0, `The Go peer does not build\n${stderr}`);
  return path;
});

/** Runs bench/go on one core over the store's first ledgers, from start to exit, with its output in a file. */
export async function runGoPeer(mode: "transfers" | "token-transfers", argument: string, ledgers: number) {
  const paths = (await mainnetStore()).filesOf(ledgers);
  const output = scratchPath("output");
  const descriptor = openSync(output, "w");
  const { child, succeeded } = start(await program(), [mode, argument], ["pipe", descriptor, "pipe"], {
    oneCore: true,
  });
  // If the peer fails, `succeeded` says why.
  child.stdin!.on("error", () => {}).end(paths.join("\n"));
  const cpuSeconds = Number(await succeeded);
  closeSync(descriptor);
  return { cpuSeconds, output };
}
