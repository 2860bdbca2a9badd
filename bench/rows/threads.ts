import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { CYCLE, mainnetStore } from "../support/mainnet-store.js";
import { runCommand } from "../support/processes.js";
import { type Row, short, timesAtLeast, whole } from "../support/row.js";
import { everything, usdcTransfers } from "../support/selections.js";

async function scan(args: string[]) {
  const { wallSeconds, cpuSeconds, output } = await runCommand(["scan", ...args]);
  const hash = createHash("sha256");
  await pipeline(createReadStream(output), hash);
  await rm(output);
  return { wallSeconds, cores: cpuSeconds / wallSeconds, digest: hash.digest("hex") };
}

export async function* measure(): AsyncGenerator<Row> {
  for (const [{ name, flags }, ledgers] of [
    [usdcTransfers, 600 * CYCLE],
    [everything, 100 * CYCLE],
  ] as const) {
    const args = [...(await mainnetStore()).first(ledgers).args, ...flags];
    const one = await scan([...args, "--threads", "1"]);
    const two = await scan([...args, "--threads", "2"]);
    assert.equal(two.digest, one.digest, "Two threads print something other than one does");
    const rateOf = ({ wallSeconds, cores }: typeof one) =>
      `${short(ledgers / wallSeconds)} ledgers/s on ${short(cores)} cores`;
    const ratio = one.wallSeconds / two.wallSeconds;
    yield {
      work: `${name} with --threads 2, the same bytes in the same order (${whole(ledgers)} ledgers)`,
      figure: `${rateOf(two)}: ${short(ratio)} times one thread`,
      baseline: `one thread, ${rateOf(one)}`,
      target: timesAtLeast(1.6, ratio),
    };
  }
}
