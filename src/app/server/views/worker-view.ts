import { SqlBreakerStore } from "../../../store/workers/breaker-store.js";
import { readControls } from "../../../store/workers/control-rows.js";
import { WorkerHistory } from "../../../store/workers/record/worker-history.js";
import { givenUpCounts } from "../../../store/workers/worker-controls.js";
import type { Worker } from "../../../workers/definition/worker-schema.js";
import type { StoredBreaker } from "../../../workers/guards/breaker-store.js";
import { nextDue } from "../../../workers/triggers/schedule.js";
import { fixedScheduleOf } from "../../../workers/triggers/time.js";
import type { Daemon } from "../../engine/daemon.js";
import type { DesiredState } from "../../engine/resources/desired-state.js";
import type * as View from "../schemas/index.js";
import { faultsOf } from "./faults.js";

const EVERYTHING = { limit: 1_000_000 };

export function breakerView(workerId: string, stored: StoredBreaker | undefined): View.Breaker {
  const breaker = { workerId, consecutiveTrips: 0, openedAtLedger: null, ...stored };
  return { ...breaker, open: breaker.openedAtLedger !== null };
}

/** The runner knows this only of the workers that it fires. */
function scheduledAfter({ trigger }: Worker, closeTime: number | undefined): number | undefined {
  const schedule = fixedScheduleOf(trigger);
  return schedule && closeTime !== undefined ? nextDue(schedule, closeTime * 1000) : undefined;
}

export async function workerViewer(daemon: Daemon, desired: DesiredState) {
  const { networks } = daemon;
  const { database } = daemon.context;
  const faultOf = faultsOf(daemon, desired, "workers");
  const backlog = await new WorkerHistory(database).backlog();
  const waiting = new Map(backlog.map(({ workerId, state, count }) => [`${workerId}:${state}`, count]));
  const { items } = await new SqlBreakerStore(database).list(EVERYTHING);
  const breakers = new Map(items.map((breaker) => [breaker.workerId, breaker]));
  const controls = await readControls(database);
  const givenUp = await givenUpCounts(database);
  const inForce = [...networks.values()].flatMap(({ workers }) => workers.registered);
  const registered = new Map(inForce.map((entry) => [entry.worker.id, entry]));
  const statusOf = (worker: Worker): View.Worker["status"] => {
    const { id, role } = worker;
    const network = networks.get(worker.network);
    const tip = network?.context.tip.latest;
    const live = network?.workers.runner.workerStatus(id);
    const revision = registered.get(id)?.revisions.at(-1);
    const breaker = breakerView(id, breakers.get(id));
    const pending = waiting.get(`${id}:pending`) ?? 0;
    const owed = waiting.get(`${id}:owed`) ?? 0;
    const unknown = waiting.get(`${id}:unknown`) ?? 0;
    const held = waiting.get(`${id}:held`) ?? 0;
    const ended = (revision?.activeUntil ?? Infinity) <= (tip?.sequence ?? 0);
    const fault = faultOf(id);
    const control = controls.get(id);
    const isIdle = (ended && pending === 0) || control?.ended || fault?.setAside;
    const states = [
      ["set-aside", fault?.setAside],
      ["ended", control?.ended],
      ["paused", control?.paused],
      ["starting", !revision],
      ["breaker-open", breaker.open],
      ["needs-attention", unknown > 0 || held > 0 || live?.error !== undefined],
      ["due", role === "run" && owed > 0],
      ["ended", ended],
      ["verifying", role === "verify"],
    ] as const;
    return {
      state: states.find(([, holds]) => holds)?.[0] ?? "waiting",
      nextDueMs: isIdle ? undefined : (live?.nextDueMs ?? scheduledAfter(worker, tip?.closeTime)),
      pending,
      owed,
      unknown,
      held,
      givenUp: givenUp.get(id) ?? 0,
      paused: control?.paused,
      ended: control?.ended,
      waitingFor: live?.waitingFor,
      error: live?.error,
      fault,
      revision: revision?.hash,
      breaker,
      backstops: desired.listed.backstops
        .filter(({ workerId }) => workerId === id)
        .map((entry) => entry.subscriptionId),
    };
  };
  return (worker: Worker) => {
    // A worker that names no catchUp goes by the one that it was stored with.
    const catchUp = worker.catchUp ?? registered.get(worker.id)?.worker.catchUp;
    return { ...worker, catchUp, status: statusOf(worker) };
  };
}
