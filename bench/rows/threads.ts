import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { CYCLE, mainnetStore } from "../support/mainnet-store.js";
import { runCommand } from "../support/processes.js";
import { inTurns, type Row, short, timesAtLeast, whole } from "../support/row.js";
import { everything, usdcTransfers } from "../support/selections.js";

/** The seconds that the scans take side by side, and a hash of their outputs in order. */
async function scan(commands: string[][]) {
  const runs = await Promise.all(commands.map((args) => runCommand(["scan", ...args])));
  const hash = createHash("sha256");
  for (const { output } of runs) {
    for await (const chunk of createReadStream(output)) hash.update(chunk);
    await rm(output);
  }
  return { seconds: Math.max(...runs.map(({ wallSeconds }) => wallSeconds)), digest: hash.digest("hex") };
}

export async function* measure(): AsyncGenerator<Row> {
  for (const [{ name, flags }, ledgers] of [
    [usdcTransfers, 600 * CYCLE],
    [everything, 100 * CYCLE],
  ] as const) {
    const { directory, span } = (await mainnetStore()).first(ledgers);
    const command = (threads: number, { from, to } = span) => [
      directory,
      ...flags,
      "--from",
      `${from}`,
      "--to",
      `${to}`,
      "--threads",
      `${threads}`,
    ];
    const digests = new Set<string>();
    const rateOf =
      (...commands: string[][]) =>
      async () => {
        const { seconds, digest } = await scan(commands);
        digests.add(digest);
        return ledgers / seconds;
      };
    const middle = span.from + ledgers / 2;
    const { one, two, halves } = await inTurns(3, {
      one: rateOf(command(1)),
      two: rateOf(command(2)),
      // Processes that share nothing show what the machine's second core is worth.
      halves: rateOf(command(1, { ...span, to: middle - 1 }), command(1, { ...span, from: middle })),
    });
    assert.equal(digests.size, 1, "Two threads print something other than one does");
    yield {
      work: `${name} with --threads 2, the same bytes in the same order (${whole(ledgers)} ledgers)`,
      figure: `${short(two)} ledgers/s: ${short(two / one)} times one thread`,
      baseline: `one thread, ${short(one)} ledgers/s; two processes with half each, ${short(halves / one)} times that`,
      target: timesAtLeast(1.6, two / one),
    };
  }
}
