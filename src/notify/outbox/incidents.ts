// What each alert means to someone who is on call.

import { hash } from "node:crypto";
import { ALARM, type Body, MATCH, type Message, RESOLVED, type Severity } from "./message.js";

/** Trouble whose end is announced too. `about` lists the members of `data` that say whose trouble it is. */
interface Pair {
  readonly begins: string;
  readonly ends: string;
  readonly about: readonly string[];
  readonly severity: Severity;
}

const PAIRS: readonly Pair[] = [
  // A monitor that is changed to a read may raise its new alarm before its old one has ended.
  { begins: ALARM, ends: RESOLVED, about: ["network", "monitor", "condition", "key"], severity: "error" },
  { begins: "network.rpc_down", ends: "network.rpc_recovered", about: ["network"], severity: "critical" },
  {
    begins: "operator.signer_down",
    ends: "operator.signer_recovered",
    about: ["network", "operator"],
    severity: "critical",
  },
  { begins: "monitor.suspended", ends: "monitor.resumed", about: ["network", "monitor", "sink"], severity: "error" },
  { begins: "monitor.read_failed", ends: "monitor.read_recovered", about: ["network", "monitor"], severity: "error" },
  // A sink serves every network, and these name whichever one its oldest alert was from.
  { begins: "sink.failing", ends: "sink.recovered", about: ["sink"], severity: "error" },
  { begins: "delivery.dead", ends: "delivery.cleared", about: ["sink"], severity: "warning" },
];

/** The notices that stand alone. A call or an alert that is not coming is at least an `error`. `news` is no trouble. */
const SINGLES: Readonly<Record<string, Severity | "news">> = {
  "source.halted": "critical",
  "source.gap": "error",
  "source.calls_unseen": "warning",
  "source.fees_unknown": "warning",
  "network.protocol_newer": "warning",
  "monitor.cannot_match": "error",
  "monitor.rate_overflow": "error",
  "monitor.replay_failed": "error",
  "monitor.spec_outdated": "warning",
  "monitor.unmatched": "error",
  "monitor.where_error": "warning",
  "resource.conflict": "warning",
  "resource.set_aside": "error",
  "resource.sink_missing": "warning",
  "sink.test": "info",
  "operator.anchor_failed": "warning",
  "operator.channels_made": "news",
  "operator.channels_short": "warning",
  "operator.fee_unknown": "warning",
  "operator.foreign_anchor": "error",
  "operator.keep_alive_failed": "error",
  "operator.low_balance": "warning",
  "operator.unusable_account": "error",
  "backstop.intervened": "news",
  "backstop.standing_down": "error",
  "worker.attempts": "error",
  "worker.breaker_opened": "error",
  "worker.budget": "error",
  "worker.cleared": "news",
  "worker.condition": "error",
  "worker.failed": "error",
  "worker.fee_forecast": "warning",
  "worker.given_up": "error",
  "worker.held": "error",
  "worker.missed": "error",
  "worker.rejected": "error",
  "worker.rejudged": "news",
  "worker.unbuildable": "error",
  "worker.unknown": "error",
  "worker.waiting": "error",
};

/** Not a window or a day, so that a notice that repeats joins the incident that is still open. */
const SUBJECTS = ["network", "worker", "monitor", "account", "operator", "kind", "id"];

/** The types of alert that have been given a meaning. Any other is taken for a warning. */
export const KNOWN_TYPES = [MATCH, ...PAIRS.flatMap(({ begins, ends }) => [begins, ends]), ...Object.keys(SINGLES)];

export interface Incident {
  /** The same on every retry, restart and replica, and for both alerts of a pair. */
  readonly key: string;
  readonly action: "trigger" | "resolve" | "none";
  /** An end has that of its beginning. */
  readonly severity: Severity;
  /** Set where a later alert can undo this one, so that their order matters. */
  readonly isPaired: boolean;
}

function keyOf(...parts: unknown[]): string {
  return `sidereal-${hash("sha256", JSON.stringify(parts)).slice(0, 32)}`;
}

export function incidentOf({ id, type, body }: Message): Incident {
  const data: Record<string, unknown> = { ...(JSON.parse(body) as Body).data };
  const chosen = data.severity as Severity | undefined;
  // Two matches are two happenings. Under one key, the second would page nobody once the first was acknowledged.
  if (type === MATCH) return { key: keyOf(id), action: "trigger", severity: chosen ?? "error", isPaired: false };

  const valuesOf = (members: readonly string[]) => members.map((member) => data[member]);
  const pair = PAIRS.find(({ begins, ends }) => type === begins || type === ends);
  if (pair) {
    const key = keyOf(pair.begins, ...valuesOf(pair.about));
    const action = type === pair.begins ? "trigger" : "resolve";
    return { key, action, severity: chosen ?? pair.severity, isPaired: true };
  }
  const key = keyOf(type, ...valuesOf(SUBJECTS));
  const severity = SINGLES[type] ?? "warning";
  if (severity === "news") return { key, action: "none", severity: "info", isPaired: false };
  return { key, action: "trigger", severity, isPaired: false };
}
