import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { startMainnetNode } from "../support/mainnet-node.js";
import { CYCLE, FIRST } from "../support/mainnet-store.js";
import { runCommand, runProgram } from "../support/processes.js";
import { reference } from "../support/reference.js";
import { type Row, short, timesAtLeast, whole } from "../support/row.js";
import { busiestPayee } from "../support/selections.js";

const LEDGERS = 40 * CYCLE;
const SDK_LEDGERS = 2 * CYCLE;

export async function* measure(): AsyncGenerator<Row> {
  const { occurrences, transactions } = await reference();
  const account = busiestPayee(occurrences);
  const { url, closeLedgers, stop } = await startMainnetNode();
  const last = closeLedgers(LEDGERS);
  const input = { url, account, from: FIRST, cycle: CYCLE, ledgers: SDK_LEDGERS };
  const sdk = await runProgram<{ cpuSeconds: number; result: string[] }>("sdk-payments", input);
  const source = ["--rpc", url, "--from", `${FIRST}`, "--to", `${last}`];
  const selection = ["--operation", "Payment", "--address", account, "--where", `args.destination == "${account}"`];
  const { cpuSeconds, output } = await runCommand(["scan", ...source, ...selection], { oneCore: true });
  stop();

  const hashes = readFileSync(output, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).tx.hash);
  assert.deepEqual(
    hashes,
    Array(LEDGERS / SDK_LEDGERS)
      .fill(sdk.result)
      .flat(),
  );
  const [rate, sdkRate] = [LEDGERS / cpuSeconds, SDK_LEDGERS / sdk.cpuSeconds];
  yield {
    work: `Payments to one account over getTransactions, client CPU (${whole(hashes.length)} in ${LEDGERS} ledgers)`,
    figure: `${short(rate)} ledgers/s, ${short((rate * transactions) / CYCLE)} transactions/s: ${short(rate / sdkRate)} times the SDK`,
    baseline: `rpc.Server.getTransactions ${short(sdkRate)} ledgers/s`,
    target: timesAtLeast(10, rate / sdkRate),
  };
}
