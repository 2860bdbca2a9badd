import assert from "node:assert/strict";
import { DownloadCount } from "../support/download-count.js";
import { downloadRow, stallRow } from "../support/keeper-rows.js";
import { interval, stageKeeper } from "../support/keeper-stage.js";
import { type Row, whole } from "../support/row.js";

const OWN = 6;
const COVERED = 2;
const PERIOD_LEDGERS = 30;
const LEDGERS_DOWN = 10 * PERIOD_LEDGERS;
const SHORT_TERMS = { latencyBoundLedgers: 4, graceLedgers: 4 };

/** The daemon fires and verifies its own workers, and verifies and backstops those of an operator who is absent. */
async function* firing(): AsyncGenerator<Row> {
  const stage = await stageKeeper({ channels: OWN + COVERED });
  const { sandbox, node } = stage;
  const { sequence: first, closeTime } = sandbox.latest;
  const absent = { role: "verify", operator: sandbox.createAccount().publicKey(), activeFrom: first + 1 };
  const workers = Array.from({ length: OWN + COVERED }, (_, job) => {
    const trigger = interval(5 * PERIOD_LEDGERS, closeTime + 5 * (3 + 2 * job));
    return stage.worker(job, { trigger, ...SHORT_TERMS, ...(job < COVERED && absent) });
  });
  const backstops = workers
    .slice(0, COVERED)
    .map(({ id }) => ({ subscriptionId: id, workerId: id, tier: "time-insensitive", graceLedgers: 6 }));
  /** At the end of a period, every job has had one call for each. */
  const assertAllCalled = async () => {
    const periods = (sandbox.latest.sequence - first) / PERIOD_LEDGERS;
    for (const job of workers.keys()) assert.equal(await stage.calls(job), periods, `The calls of job ${job}`);
  };

  const before = await stage.start({ workers, backstops });
  await node.advance(2 * PERIOD_LEDGERS);
  await assertAllCalled();
  const atTip = await before.stop();
  yield downloadRow(
    `${OWN} workers and ${COVERED} backstops, over ${2 * PERIOD_LEDGERS} ledgers at the tip`,
    node.downloads,
  );

  await sandbox.closeLedgers(LEDGERS_DOWN);
  node.downloads = new DownloadCount();
  const after = await stage.start({ workers, backstops });
  await node.advance(2 * PERIOD_LEDGERS);
  await assertAllCalled();
  const caughtUp = await after.stop();
  yield downloadRow(`The same, catching up after ${LEDGERS_DOWN} ledgers down`, node.downloads);
  yield stallRow("the same", { "at the tip": atTip, "catching up": caughtUp });
  await stage.stop();
}

async function* refused(): AsyncGenerator<Row> {
  const stage = await stageKeeper({ channels: 1 });
  const { sandbox, node } = stage;
  const trigger = interval(86_400, sandbox.latest.closeTime + 10);
  const daemon = await stage.start({ workers: [stage.worker(0, { functionName: "refuse", trigger, ...SHORT_TERMS })] });
  await node.advance(PERIOD_LEDGERS / 2);
  const inGrace = node.downloads;
  node.downloads = new DownloadCount();
  const simulatedBefore = sandbox.node.count("simulateTransaction");
  await node.advance(2 * PERIOD_LEDGERS);
  const simulations = sandbox.node.count("simulateTransaction") - simulatedBefore;
  const { items } = await daemon.get<{ items: unknown[] }>("/v1/windows?state=owed");
  assert(items.length === 1 && simulations > 0, "The window is no longer tried");
  const usage = await daemon.stop();
  await stage.stop();
  yield {
    work: `A window that its contract refuses, over ${2 * PERIOD_LEDGERS} ledgers past its grace`,
    figure: `${whole(node.downloads.bytes)} bytes of ledgers, ${simulations} simulations`,
    baseline: `${inGrace.ledgersServed(1)} ledgers in ${whole(inGrace.bytes / 1e6)} MB until then`,
    target: { text: "no download", met: node.downloads.bytes === 0 },
  };
  yield stallRow("the same", { throughout: usage });
}

export async function* measure(): AsyncGenerator<Row> {
  yield* firing();
  yield* refused();
}
