import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { addressAt } from "../../dist/chain/xdr/address.js";
import { startDaemon } from "../support/daemon.js";
import { until } from "../support/loopback.js";
import { startMainnetNode } from "../support/mainnet-node.js";
import { CYCLE, mainnetStore } from "../support/mainnet-store.js";
import { runCommand } from "../support/processes.js";
import { reference } from "../support/reference.js";
import { inTurns, median, type Row, short, whole } from "../support/row.js";
import { scratchPath } from "../support/scratch.js";
import { busiestPayee } from "../support/selections.js";

// One address is busy and the others are unused, so the matches are the same.
const ADDRESSES = 1_000_000;
const LEDGERS = 200 * CYCLE;
const ADDITIONS = 200;

function unusedAddresses(count: number): string[] {
  const keys = randomBytes(count * 32);
  return Array.from({ length: count }, (_, index) => addressAt("account", keys, index * 32));
}

function fileOf(addresses: readonly string[]): string {
  const path = scratchPath("customers.txt");
  writeFileSync(path, addresses.join("\n"));
  return path;
}

async function scans(files: Record<"one" | "many", string>): Promise<Row[]> {
  const { args } = (await mainnetStore()).first(LEDGERS);
  const peaks = { one: 0, many: 0 };
  const outputs = new Set<string>();
  const scan = (size: keyof typeof files) => async () => {
    const selection = ["--payments", "--direction", "in", "--address", `@${files[size]}`, "--threads", "1"];
    const { cpuSeconds, peakMb, output } = await runCommand(["scan", ...args, ...selection], { oneCore: true });
    peaks[size] = Math.max(peaks[size], peakMb);
    outputs.add(readFileSync(output, "utf8"));
    return cpuSeconds;
  };
  const { one, many } = await inTurns(3, { one: scan("one"), many: scan("many") });
  assert(outputs.size === 1 && !outputs.has(""));
  const work = `Payments to ${whole(ADDRESSES)} addresses from a file, in ${whole(LEDGERS)} ledgers`;
  return [
    {
      work: `${work}: CPU, with reading the file`,
      figure: `${short(many)} s: ${short(many / one)} times that of one`,
      baseline: `one address, ${short(one)} s`,
      target: { text: "at most 1.3 times", met: many <= 1.3 * one },
    },
    {
      work: `${work}: peak memory`,
      figure: `${whole(peaks.many)} MB: ${whole(peaks.many - peaks.one)} MB more`,
      baseline: `one address, ${whole(peaks.one)} MB`,
      target: { text: "under 300 MB more", met: peaks.many - peaks.one < 300 },
    },
  ];
}

/** A daemon that starts with a list, takes additions one at a time, and reads its file again. */
async function additions(file: string) {
  const node = await startMainnetNode();
  const select = { payments: true, addresses: { list: "customers" } };
  const monitors = [{ id: "deposits", network: "mainnet", select }];
  const daemon = await startDaemon({ networks: node.networks, lists: { customers: { file } }, monitors });
  const times: number[] = [];
  for (const address of unusedAddresses(ADDITIONS)) {
    const startedAt = performance.now();
    assert.equal(JSON.parse(await daemon.text("/v1/lists/customers", { add: [address] })).added, 1);
    times.push(performance.now() - startedAt);
  }
  // A reload with one address more in the file, which has to be compared with all that it had.
  const [last = ""] = unusedAddresses(1);
  appendFileSync(file, `\n${last}`);
  daemon.reload();
  await until("the reload", () => daemon.text(`/v1/lists/customers/${last}`).then(Boolean, () => false), 200);
  const { peakMb } = await daemon.stop();
  node.stop();
  return { ms: median(times), peakMb, startSeconds: daemon.startSeconds };
}

export async function* measure(): AsyncGenerator<Row> {
  const account = busiestPayee((await reference()).occurrences);
  const others = unusedAddresses(ADDRESSES - 1);
  const one = fileOf([account]);
  yield* await scans({ one, many: fileOf([...others, account]) });

  const small = await additions(one);
  const large = await additions(fileOf(others.slice(ADDITIONS)));
  yield {
    work: "Adding an address through the API, to a list of nearly a million",
    figure: `${short(large.ms)} ms: ${short(large.ms / small.ms)} times that of a list of one`,
    baseline: `${short(small.ms)} ms`,
    target: { text: "at most 1.3 times", met: large.ms <= 1.3 * small.ms },
  };
  yield {
    work: "That daemon's peak memory, through its first start and a reload of the file",
    figure: `${whole(large.peakMb)} MB: ${whole(large.peakMb - small.peakMb)} MB more; ready in ${short(large.startSeconds)} s`,
    baseline: `${whole(small.peakMb)} MB; ready in ${short(small.startSeconds)} s`,
    target: { text: "under 300 MB more", met: large.peakMb - small.peakMb < 300 },
  };
}
