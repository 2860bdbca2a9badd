import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { mainnetStore } from "../support/mainnet-store.js";
import { runCommand } from "../support/processes.js";
import { median, type Row, whole } from "../support/row.js";

const RUNS = 9;

async function timed(work: string, args: string[], limitMs: number): Promise<Row> {
  const times: number[] = [];
  while (times.length < RUNS) {
    const { wallSeconds, output } = await runCommand(args);
    assert(statSync(output).size > 0, "The command printed nothing");
    times.push(wallSeconds * 1000);
  }
  const typical = median(times);
  return {
    work: `${work}, whole process`,
    figure: `${whole(typical)} ms, the median of ${RUNS}; the slowest took ${whole(Math.max(...times))}`,
    target: { text: `under ${limitMs} ms`, met: typical < limitMs },
  };
}

export async function* measure(): AsyncGenerator<Row> {
  const { args } = (await mainnetStore()).first(1);
  yield await timed("sidereal scan of everything in one ledger", ["scan", ...args], 400);
  yield await timed("sidereal --help", ["--help"], 200);
}
