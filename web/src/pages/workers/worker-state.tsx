import type { Status, Worker } from "../../api/types.js";
import { formatDuration } from "../../format/time.js";
import { StateBadge, type Tone } from "../../ui/badge.js";

const TONES: Record<Worker["status"]["state"], Tone> = {
  starting: "info",
  waiting: "good",
  due: "info",
  verifying: "good",
  paused: "warn",
  "breaker-open": "bad",
  "needs-attention": "bad",
  "set-aside": "bad",
  ended: "quiet",
};

export function WorkerState({ state }: Pick<Worker["status"], "state">) {
  return <StateBadge state={state} tones={TONES} />;
}

/** Counted from the newest ledger's close, which is the only clock that a worker has. */
export function dueIn(worker: Pick<Worker, "network" | "status">, { networks }: Status): string | undefined {
  const { nextDueMs } = worker.status;
  const now = networks.find(({ id }) => id === worker.network)?.tipCloseTime;
  if (nextDueMs === undefined || now === undefined) return undefined;
  return nextDueMs > now * 1000 ? `in ${formatDuration(nextDueMs - now * 1000)}` : "now";
}

export function inTrouble({ status: { state } }: Pick<Worker, "status">): boolean {
  return state === "breaker-open" || state === "needs-attention" || state === "set-aside";
}

export function troubledFirst(workers: Status["workers"]): Status["workers"] {
  return workers.toSorted((a, b) => Number(inTrouble(b)) - Number(inTrouble(a)));
}
