import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Status } from "../../dist/app/server/schemas/index.js";
import type { Schedule } from "../../dist/workers/triggers/schedule.js";
import { networkOf, startDaemon } from "../support/daemon.js";
import { type Row, short, whole } from "../support/row.js";
import { LEDGER_MS, stageWorkers } from "../support/time-workers.js";

const WORKERS = 10_000;
const SETTLING_LEDGERS = 3;
const LEDGERS = 6;

/** Daily, by cron or by interval, and next due in two to twenty hours. */
function scheduleOf(job: number, nowMs: number): Schedule {
  const due = new Date(nowMs + (120 + (job % 1080)) * 60_000);
  return job % 2 === 0
    ? { kind: "cron", expression: `${due.getUTCMinutes()} ${due.getUTCHours()} * * *`, timezone: "UTC" }
    : { kind: "interval", everyMs: 86_400_000, startAt: due.getTime(), timezone: "UTC" };
}

export async function* measure(): AsyncGenerator<Row> {
  const { sandbox, operator, workers } = await stageWorkers(WORKERS, scheduleOf);
  sandbox.closeEvery(LEDGER_MS);
  const daemon = await startDaemon({ networks: { local: networkOf(sandbox) }, workers }, { operator });
  await sleep(SETTLING_LEDGERS * LEDGER_MS);
  const before = await daemon.usageSoFar();
  await sleep(LEDGERS * LEDGER_MS);
  const after = await daemon.usageSoFar();
  const status = await daemon.get<Status>("/v1/status");
  assert.deepEqual(status.problems, []);
  assert.equal(status.workers.filter((worker) => worker.status.nextDueMs).length, WORKERS);
  await daemon.stop();
  await sandbox.stop();

  const percent = (100 * (after.cpuSeconds - before.cpuSeconds)) / ((LEDGERS * LEDGER_MS) / 1000);
  yield {
    work: `${whole(WORKERS)} idle time workers, over ${LEDGERS} ledgers 5 s apart`,
    figure: `${short(percent)}% of a core; ready in ${short(daemon.startSeconds)} s, peak ${whole(after.peakMb)} MB`,
    target: { text: "under 5%", met: percent < 5 },
  };
}
