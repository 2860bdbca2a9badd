import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { xdr } from "@stellar/stellar-sdk";
import type { Sandbox } from "../../dist/sandbox/index.js";
import { expectedOccurrences, openLedger } from "../../test/support/oracle.js";
import { openChannels } from "../support/channels.js";
import { networkOf, startDaemon } from "../support/daemon.js";
import { type Row, short } from "../support/row.js";
import { LEDGER_MS, stageWorkers } from "../support/time-workers.js";

const WORKERS = 200;
const ROUNDS = 3;
const FIRST_DUE_MS = 3_600_000;

/** How many of the workers' calls succeeded in a ledger, by the SDK's reading of it. */
function landedIn(sandbox: Sandbox, sequence: number): number {
  const { networkPassphrase } = sandbox;
  const ledger = openLedger(xdr.LedgerCloseMeta.fromXdr(sandbox.ledgerXdr(sequence)), networkPassphrase);
  const calls = expectedOccurrences(ledger, networkPassphrase).filter(
    ({ name, tx }) => name === "work" && tx.status === "SUCCESS",
  );
  const jobs = new Set(calls.map(({ args }) => args.values[0]));
  assert.equal(jobs.size, calls.length, "A worker fired twice in one ledger");
  return jobs.size;
}

export async function* measure(): AsyncGenerator<Row> {
  let startAt = 0;
  const { sandbox, operator, workers } = await stageWorkers(WORKERS, (_job, nowMs) => {
    startAt = nowMs + FIRST_DUE_MS;
    return { kind: "interval", everyMs: 2 * LEDGER_MS, startAt, timezone: "UTC" };
  });
  const channels = await openChannels(sandbox, operator, WORKERS);
  await sandbox.closeLedger({ seconds: (startAt - LEDGER_MS) / 1000 - sandbox.latest.closeTime });
  const daemon = await startDaemon({ networks: { local: { ...networkOf(sandbox), channels } }, workers }, { operator });

  // From here on every second ledger makes all of the workers due.
  const firstDue = sandbox.latest.sequence + 1;
  let closedAt = 0;
  let slowestMs = 0;
  sandbox.node.faults.onRequest = ({ method }) => {
    if (method === "sendTransaction") slowestMs = Math.max(slowestMs, performance.now() - closedAt);
    return undefined;
  };
  const startedAt = performance.now();
  for (let ledger = 0; ledger < 2 * ROUNDS; ledger++) {
    await sleep(Math.max(0, startedAt + ledger * LEDGER_MS - performance.now()));
    await sandbox.closeLedger();
    if (ledger % 2 === 0) closedAt = performance.now();
  }
  await daemon.stop();
  let landed = 0;
  for (let round = 0; round < ROUNDS; round++) landed += landedIn(sandbox, firstDue + 2 * round + 1);
  await sandbox.stop();

  yield {
    work: `${WORKERS} workers due in one ledger, with ${WORKERS} channels and 5 s ledgers (${ROUNDS} rounds)`,
    figure: `${landed} of ${WORKERS * ROUNDS} in the next ledger; the last was sent ${short(slowestMs / 1000)} s after the close`,
    target: { text: "99%", met: landed >= 0.99 * WORKERS * ROUNDS },
  };
}
