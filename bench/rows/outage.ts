import assert from "node:assert/strict";
import { downloadRow, stallRow } from "../support/keeper-rows.js";
import { interval, stageKeeper } from "../support/keeper-stage.js";
import { type Row, short, whole } from "../support/row.js";

const WORKERS = 200;
const LEDGERS_DOWN = 5_040;
const MOST_LEDGERS_AFTER = 100;
const PEAK_MB = 400;

/** `dueAfter` gives the ledger of the outage in which a daily worker comes due. */
async function* catchUp(how: string, dueAfter: (job: number) => number): AsyncGenerator<Row> {
  const stage = await stageKeeper();
  const { sandbox, node } = stage;
  const { closeTime } = sandbox.latest;
  const workers = Array.from({ length: WORKERS }, (_, job) =>
    stage.worker(job, { trigger: interval(86_400, closeTime + 5 * dueAfter(job)) }),
  );
  const registering = await stage.start({ workers });
  await node.advance(2);
  await registering.stop();
  await sandbox.closeLedgers(LEDGERS_DOWN);

  const startedAt = performance.now();
  const daemon = await stage.start({ workers });
  const isCaughtUp = async () => {
    const { items } = await daemon.get<{ items: { status: string }[] }>(`/v1/verdicts?limit=${WORKERS}`);
    const { items: owed } = await daemon.get<{ items: unknown[] }>("/v1/windows?state=owed&limit=1");
    const decided = items.filter(({ status }) => status !== "pending");
    return decided.length === WORKERS && owed.length === 0 && sandbox.node.count("sendTransaction") >= WORKERS;
  };
  // The chain goes on while the daemon reads.
  sandbox.closeEvery(5_000);
  await node.advance(1, 1_000);
  sandbox.closeEvery(undefined);
  for (let ledgers = 0; !(await isCaughtUp()); ledgers++) {
    assert(ledgers < MOST_LEDGERS_AFTER, "The daemon has not caught up");
    await node.advance(1, 500);
  }
  const seconds = (performance.now() - startedAt) / 1000;
  const usage = await daemon.stop();
  for (const job of workers.keys()) assert.equal(await stage.calls(job), 1, `The calls of job ${job}`);
  await stage.stop();

  yield {
    work: `${WORKERS} daily workers after ${whole(LEDGERS_DOWN)} ledgers down, ${how}`,
    figure: `peak ${whole(usage.peakMb)} MB; all fired and judged in ${short(seconds)} s, ${short(usage.cpuSeconds)} s of CPU`,
    target: { text: `under ${PEAK_MB} MB`, met: usage.peakMb < PEAK_MB },
  };
  yield downloadRow("The same", node.downloads);
  yield stallRow("the same", { throughout: usage });
}

export async function* measure(): AsyncGenerator<Row> {
  yield* catchUp("due throughout", (job) => 10 + job * Math.floor(LEDGERS_DOWN / WORKERS));
  yield* catchUp("all due at its start", () => 10);
}
