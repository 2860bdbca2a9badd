import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { StrKey } from "@stellar/stellar-sdk";
import { signedWebhook, startDaemon } from "../support/daemon.js";
import { receive, until } from "../support/loopback.js";
import { startMainnetNode } from "../support/mainnet-node.js";
import { CYCLE, mainnetStore } from "../support/mainnet-store.js";
import { runProgram } from "../support/processes.js";
import { reference } from "../support/reference.js";
import { type Row, short, whole } from "../support/row.js";
import { busiestPayee, isPayment, usdcTransfers } from "../support/selections.js";

// In each pair of runs one monitor is on a busy address and the others on unused ones, so the matches are the same.
const MONITORS = 10_000;
const STORE_LEDGERS = 100 * CYCLE;
const RPC_LEDGERS = 20 * CYCLE;

async function overStore(monitors: number): Promise<number> {
  const { contractId, wanted } = usdcTransfers;
  const input = { ...(await mainnetStore()).first(STORE_LEDGERS), contractId, monitors };
  const { cpuSeconds, result } = await runProgram<{ cpuSeconds: number; result: number }>("decode-monitors", input);
  assert.equal(result, ((await reference()).occurrences.filter(wanted).length * STORE_LEDGERS) / CYCLE);
  return cpuSeconds / STORE_LEDGERS;
}

async function throughDaemon(count: number): Promise<number> {
  const { occurrences } = await reference();
  const account = busiestPayee(occurrences);
  const touching = occurrences
    .filter(isPayment)
    .filter(({ address, args }) => [address, args.destination].includes(account));
  const expected = (touching.length * RPC_LEDGERS) / CYCLE;
  let delivered = 0;
  const [node, receiver] = await Promise.all([startMainnetNode(), receive(() => delivered++)]);
  const monitors = Array.from({ length: count }, (_, index) => ({
    id: `monitor-${index}`,
    network: "mainnet",
    select: {
      operations: ["Payment"],
      addresses: [index === 0 ? account : StrKey.encodeEd25519PublicKey(randomBytes(32))],
    },
    notify: ["hook"],
  }));
  const config = { networks: node.networks, sinks: { hook: signedWebhook(receiver.url) }, monitors };
  const daemon = await startDaemon(config, { oneCore: true });
  const before = await daemon.usageSoFar();
  node.closeLedgers(RPC_LEDGERS);
  await until("every match to arrive", () => delivered >= expected);
  const after = await daemon.usageSoFar();
  await daemon.stop();
  for (const server of [node, receiver]) server.stop();
  assert.equal(delivered, expected);
  return (after.cpuSeconds - before.cpuSeconds) / RPC_LEDGERS;
}

async function compare(work: string, secondsPerLedger: (monitors: number) => Promise<number>): Promise<Row> {
  const one = await secondsPerLedger(1);
  const many = await secondsPerLedger(MONITORS);
  return {
    work: `${whole(MONITORS)} monitors on different ${work}`,
    figure: `${short(many * 1000)} ms of CPU a ledger: ${short(many / one)} times that of one`,
    baseline: `one monitor, ${short(one * 1000)} ms`,
    target: { text: "at most 2 times", met: many <= 2 * one },
  };
}

export async function* measure(): AsyncGenerator<Row> {
  yield await compare("contracts' transfers, decoding a zstd store", overStore);
  yield await compare("accounts' payments, through the daemon from getTransactions to webhook", throughDaemon);
}
