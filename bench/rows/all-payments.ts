import assert from "node:assert/strict";
import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { createInterface } from "node:readline";
import { xdr } from "@stellar/stellar-sdk";
import type { Occurrence } from "../../dist/decode/occurrence.js";
import { excusesFor, type GoTransfer, lineOfPayment, lineOfTransfer } from "../../test/support/go-transfers.js";
import { openLedger } from "../../test/support/oracle.js";
import { hasGo, NO_GO, runGoPeer } from "../support/go-peer.js";
import { CYCLE, decompressFile, FIRST, mainnetStore, PASSPHRASE } from "../support/mainnet-store.js";
import { runCommand } from "../support/processes.js";
import { inTurns, type Row, short, timesAtLeast, whole } from "../support/row.js";

const LEDGERS = 200 * CYCLE;
/** Go has nothing to warm up, so a shorter run gives its rate. */
const GO_LEDGERS = 20 * CYCLE;

type PeerLine = Omit<GoTransfer, "txHash" | "txIndex" | "opIndex" | "asset"> & {
  readonly ledger: number;
  readonly hash: string;
  readonly transaction: number;
  readonly operation: number;
};

/** The records of the first cycle, once the file is seen to have as many for each other cycle. Removes the file. */
async function firstCycleOf<Line>(path: string, ledgers: number, ledgerOf: (line: Line) => number): Promise<Line[]> {
  const first: Line[] = [];
  let count = 0;
  for await (const text of createInterface({ input: createReadStream(path) })) {
    if (count++ > first.length) continue;
    const line: Line = JSON.parse(text);
    if (ledgerOf(line) < FIRST + CYCLE) first.push(line);
  }
  assert(count > 0 && count === (first.length * ledgers) / CYCLE, "The cycles give different numbers of lines");
  await rm(path);
  return first;
}

/** Go also reports the legs of trades and the shares of pools. The JS SDK's reading of the operations tells which. */
async function assertSamePayments(payments: readonly Occurrence[], lines: readonly PeerLine[]): Promise<void> {
  // The peer names a token by its contract alone, which for an asset is a hash of its name.
  const assets = new Map(payments.map(({ address, args }) => [address, args.asset as string | undefined]));
  const paid = (await mainnetStore()).filesOf(CYCLE).flatMap((path, offset) => {
    const [meta] = xdr.LedgerCloseMetaBatch.fromXdr(decompressFile(path)).ledgerCloseMetas;
    const transfers = lines
      .filter(({ ledger }) => ledger === FIRST + offset)
      .map((line) => ({
        ...line,
        txHash: line.hash,
        txIndex: line.transaction,
        opIndex: line.operation,
        asset: assets.get(line.contract),
      }));
    const excuses = excusesFor(transfers, openLedger(meta, PASSPHRASE).transactions);
    return transfers.filter((_, index) => !excuses[index]);
  });
  assert.deepEqual(payments.map(lineOfPayment), paid.map(lineOfTransfer));
}

export async function* measure(): AsyncGenerator<Row> {
  const { args } = (await mainnetStore()).first(LEDGERS);
  let payments: Occurrence[] = [];
  let lines: PeerLine[] = [];
  const { rate, goRate } = await inTurns(hasGo ? 3 : 1, {
    async rate() {
      const command = ["scan", ...args, "--payments", "--threads", "1"];
      const { cpuSeconds, output } = await runCommand(command, { oneCore: true });
      payments = await firstCycleOf<Occurrence>(output, LEDGERS, ({ block }) => block.number);
      return LEDGERS / cpuSeconds;
    },
    async goRate() {
      if (!hasGo) return Number.NaN;
      const { cpuSeconds, output } = await runGoPeer("token-transfers", PASSPHRASE, GO_LEDGERS);
      lines = await firstCycleOf<PeerLine>(output, GO_LEDGERS, ({ ledger }) => ledger);
      return GO_LEDGERS / cpuSeconds;
    },
  });
  if (hasGo) await assertSamePayments(payments, lines);

  const found = `${whole((payments.length * LEDGERS) / CYCLE)} in ${whole(LEDGERS)} ledgers`;
  const goWork = `${short(goRate)} ledgers/s, ${short(lines.length / payments.length)} lines a payment with trades' legs`;
  yield {
    work: `Payments of every account to jsonl, one core, whole process (${found})`,
    figure: `${short(rate)} ledgers/s${hasGo ? `: ${short(rate / goRate)} times the speed of Go` : ""}`,
    baseline: `go-stellar-sdk's token_transfer, ${hasGo ? goWork : NO_GO}`,
    target: hasGo ? timesAtLeast(3, rate / goRate) : undefined,
  };
}
