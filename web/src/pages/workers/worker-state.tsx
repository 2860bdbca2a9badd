import type { Concern, Status, Worker } from "../../api/types.js";
import { formatDuration } from "../../format/time.js";
import { Badge, StateBadge, type Tone } from "../../ui/badge.js";

type State = Worker["status"]["state"];

const TONES: Record<State, Tone> = {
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

/** A state that sounds calm gives way to the worker's gravest concern. */
export function WorkerState({ state, concern }: { state: State; concern?: Concern }) {
  const isCalm = TONES[state] === "good" || TONES[state] === "info";
  if (!concern || !isCalm) return <StateBadge state={state} tones={TONES} />;
  return concern.severity === "critical" ? (
    <Badge tone="bad">Needs attention</Badge>
  ) : (
    <Badge tone="warn">Warning</Badge>
  );
}

/** Counted from the newest ledger's close, which is the only clock that a worker has. */
export function dueIn(worker: Pick<Worker, "network" | "status">, { networks }: Status): string | undefined {
  const { nextDueMs } = worker.status;
  const now = networks.find(({ id }) => id === worker.network)?.tipCloseTime;
  if (nextDueMs === undefined || now === undefined) return undefined;
  return nextDueMs > now * 1000 ? `in ${formatDuration(nextDueMs - now * 1000)}` : "now";
}
