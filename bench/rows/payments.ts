import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { startMainnetNode } from "../support/mainnet-node.js";
import { CYCLE, FIRST } from "../support/mainnet-store.js";
import { runCommand, runProgram } from "../support/processes.js";
import { reference } from "../support/reference.js";
import { inTurns, type Row, short, timesAtLeast, whole } from "../support/row.js";
import { busiestPayee } from "../support/selections.js";

const LEDGERS = 40 * CYCLE;
const SDK_LEDGERS = 2 * CYCLE;

export async function* measure(): AsyncGenerator<Row> {
  const { occurrences, transactions } = await reference();
  const account = busiestPayee(occurrences);
  const { url, closeLedgers, stop } = await startMainnetNode();
  const last = closeLedgers(LEDGERS);
  const input = { url, account, from: FIRST, cycle: CYCLE, ledgers: SDK_LEDGERS };
  const source = ["--rpc", url, "--from", `${FIRST}`, "--to", `${last}`];
  const selection = ["--operation", "Payment", "--address", account, "--where", `args.destination == "${account}"`];
  let expected: string[] = [];
  const { sdkRate, rate } = await inTurns(5, {
    async sdkRate() {
      const { cpuSeconds, result } = await runProgram<{ cpuSeconds: number; result: string[] }>("sdk-payments", input);
      expected = Array.from({ length: LEDGERS / SDK_LEDGERS }, () => result).flat();
      return SDK_LEDGERS / cpuSeconds;
    },
    async rate() {
      const { cpuSeconds, output } = await runCommand(["scan", ...source, ...selection], { oneCore: true });
      const lines = readFileSync(output, "utf8").trim().split("\n");
      assert.deepEqual(
        lines.map((line) => JSON.parse(line).tx.hash),
        expected,
      );
      return LEDGERS / cpuSeconds;
    },
  });
  stop();

  yield {
    work: `Payments to one account over getTransactions, client CPU (${whole(expected.length)} in ${LEDGERS} ledgers)`,
    figure: `${short(rate)} ledgers/s, ${short((rate * transactions) / CYCLE)} transactions/s: ${short(rate / sdkRate)} times the SDK`,
    baseline: `rpc.Server.getTransactions ${short(sdkRate)} ledgers/s`,
    target: timesAtLeast(10, rate / sdkRate),
  };
}
