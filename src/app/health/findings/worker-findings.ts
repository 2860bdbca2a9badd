import type { ConcernType } from "../../../notify/concern-kinds.js";
import { stoppedWindows, triedWindows } from "../../../store/app/trouble-queries.js";
import { SqlBreakerStore } from "../../../store/workers/breaker-store.js";
import { type Control, readControls } from "../../../store/workers/control-rows.js";
import type { Worker } from "../../../workers/definition/worker-schema.js";
import { STOPPED_BEFORE_SENDING } from "../../../workers/firing/firing.js";
import type { StoredBreaker } from "../../../workers/guards/breaker-store.js";
import { BREAKER_OPEN } from "../../../workers/guards/worker-guard.js";
import type { Tries } from "../../../workers/worker-store.js";
import type { NetworkEngine } from "../../engine/network-engine.js";
import { type Finding, findingOf } from "../concerns/finding.js";
import { isCutOff } from "./network-findings.js";
import { counted, type DaemonParts } from "./parts.js";

const EVERY_BREAKER = { limit: 1_000_000 };

const OF_OUTCOME: Partial<Record<Tries["outcome"], [ConcernType, string]>> = {
  contract_rejected: ["worker.rejected", "is refused by its contract"],
  failed: ["worker.failed", "cannot make its call"],
  over_budget: ["worker.budget", "cannot pay for its call"],
  guarded: ["worker.guarded", "is held back by its guards"],
};

const OF_STATE: Record<string, [ConcernType, string] | undefined> = {
  unknown: ["worker.unknown", "of unknown fate"],
  held: ["worker.held", "held"],
  "given-up": ["worker.given_up", "given up"],
};

/**
 * Whether a try that was held back says nothing of the present. A pause or an open breaker has a concern of its own for
 * as long as it lasts, and whoever re-enables a breaker has dealt with its last trip.
 */
function isOutdated({ outcome, reason }: Tries, breaker: StoredBreaker | undefined): boolean {
  const isDealtWith = breaker?.consecutiveTrips === 0 && reason === breaker.lastTrip.message;
  return outcome === "guarded" && (isDealtWith || reason.startsWith(BREAKER_OPEN) || reason === STOPPED_BEFORE_SENDING);
}

/** What only the runner knows. In an outage every worker stalls, and the network's concern stands for them all. */
function* ofRunner(engine: NetworkEngine, isActive: (workerId: string) => boolean): Generator<Finding> {
  const { network } = engine.context;
  const { runner, registered } = engine.workers;
  for (const notice of runner.troubles()) {
    const finding = findingOf(network, notice);
    if (finding && isActive(notice.workerId ?? ""))
      yield { ...finding, message: `${notice.workerId}: ${notice.message}` };
  }
  if (isCutOff(engine)) return;
  for (const { worker } of registered) {
    const error = runner.workerStatus(worker.id)?.error;
    if (error === undefined) continue;
    yield { type: "worker.stalled", network, workerId: worker.id, message: `${worker.id} fires nothing: ${error}` };
  }
}

function pausedFinding({ id, network }: Worker, { by, reason, at }: NonNullable<Control["paused"]>): Finding {
  const message = `${id} is paused${by ? ` by ${by}` : ""}, and fires nothing${reason ? `: ${reason}` : ""}`;
  return { type: "worker.paused", network, workerId: id, message, since: at };
}

/** Why workers do not fire. Their misses are remembered from the verifier's notices. */
export async function workerFindings({ context: { database }, networks, desired }: DaemonParts): Promise<Finding[]> {
  const workers = new Map(desired().resources.workers.map((worker) => [worker.id, worker]));
  if (workers.size === 0) return [];
  const controls = await readControls(database);
  const isActive = (id: string) => workers.has(id) && !controls.get(id)?.ended;
  const found = [...networks.values()].flatMap((engine) => [...ofRunner(engine, isActive)]);
  const add = (workerId: string, type: ConcernType, what: string, more?: Partial<Finding>) => {
    const network = workers.get(workerId)?.network;
    if (network !== undefined) found.push({ type, network, workerId, message: `${workerId} ${what}`, ...more });
  };

  for (const [id, { paused }] of controls) {
    const worker = workers.get(id);
    if (worker && paused && isActive(id)) found.push(pausedFinding(worker, paused));
  }
  const { items } = await new SqlBreakerStore(database).list(EVERY_BREAKER);
  const breakers = new Map(items.map((breaker) => [breaker.workerId, breaker]));
  for (const { workerId, lastTrip, openedAtLedger } of items) {
    if (openedAtLedger === null || !isActive(workerId)) continue;
    add(workerId, "worker.breaker_opened", `fires nothing, since its breaker is open: ${lastTrip.message}`);
  }
  const explained = new Set(found.map(({ type, workerId }) => `${type} ${workerId}`));
  for (const { workerId, windowId, tries } of await triedWindows(database)) {
    const outcome = tries && tries.count > 0 && !isOutdated(tries, breakers.get(workerId)) && OF_OUTCOME[tries.outcome];
    const isExplained = ["worker.attempts", "worker.breaker_opened"].some((type) =>
      explained.has(`${type} ${workerId}`),
    );
    if (!outcome || isExplained || !isActive(workerId)) continue;
    add(workerId, outcome[0], `${outcome[1]}: ${tries.reason}`, { data: { windowId } });
  }
  for (const { workerId, state, count, mark, reason } of await stoppedWindows(database)) {
    const [type, what] = OF_STATE[state] ?? [];
    const cause = reason && state !== "unknown" ? `: ${reason}` : "";
    if (type)
      add(workerId, type, `has ${counted(count, "window")} ${what}${cause}`, state === "given-up" ? { mark } : {});
  }
  return found;
}
