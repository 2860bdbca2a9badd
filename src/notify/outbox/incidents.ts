// What each alert means to someone who is on call.

import { hash } from "node:crypto";
import { CONCERN_ENDED, CONCERN_KINDS, isConcernType } from "../concern-kinds.js";
import { ALARM, type Body, MATCH, type Message, RESOLVED, type Severity } from "./message.js";

/** Trouble whose end has a notice of its own, with the members of `data` that say whose trouble it is. */
const PAIRED_BY: Readonly<Record<string, readonly string[]>> = {
  // A monitor that is changed to a read may raise its new alarm before its old one has ended.
  [ALARM]: ["network", "monitor", "condition", "key"],
  "network.rpc_down": ["network"],
  "operator.signer_down": ["network", "operator"],
  "monitor.suspended": ["network", "monitor", "sink"],
  "monitor.read_failed": ["network", "monitor"],
  // A sink serves every network, and these name whichever one its oldest alert was from.
  "sink.failing": ["sink"],
  "delivery.dead": ["sink"],
};

/** By the type that ends a pair, the type that begins it. */
const BEGUN_BY = new Map<string, string>([
  [RESOLVED, ALARM],
  ...Object.entries(CONCERN_KINDS).flatMap(([type, { endedBy }]) => (endedBy ? [[endedBy, type] as const] : [])),
]);

/** The notices that tell of no trouble. `news` pages nobody. */
export const OTHER_NOTICES: Readonly<Record<string, "info" | "news">> = {
  "sink.test": "info",
  "operator.channels_made": "news",
  "backstop.intervened": "news",
  "worker.cleared": "news",
  "worker.rejudged": "news",
};

/** Not a window or a day, so that a notice that repeats joins the incident that is still open. */
const SUBJECTS = ["network", "worker", "monitor", "account", "operator", "kind", "id"];

/** The types of alert that have been given a meaning. Any other is taken for a warning. */
export const KNOWN_TYPES = [
  MATCH,
  ALARM,
  CONCERN_ENDED,
  ...BEGUN_BY.keys(),
  ...Object.keys({ ...CONCERN_KINDS, ...OTHER_NOTICES }),
];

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

  if (type === CONCERN_ENDED) {
    return { key: String(data.incident), action: "resolve", severity: severityOf(String(data.kind)), isPaired: true };
  }

  const valuesOf = (members: readonly string[]) => members.map((member) => data[member]);
  const begins = BEGUN_BY.get(type) ?? type;
  const about = PAIRED_BY[begins];
  if (about) {
    const action = type === begins ? "trigger" : "resolve";
    return { key: keyOf(begins, ...valuesOf(about)), action, severity: chosen ?? severityOf(begins), isPaired: true };
  }
  const key = data.burst === true ? keyOf(type, data.network, "burst") : keyOf(type, ...valuesOf(subjectsOf(type)));
  const other = OTHER_NOTICES[type];
  if (other) return { key, action: other === "news" ? "none" : "trigger", severity: "info", isPaired: false };
  return { key, action: "trigger", severity: severityOf(type), isPaired: isConcernType(type) };
}

function subjectsOf(type: string): readonly string[] {
  const own = isConcernType(type) && CONCERN_KINDS[type].isToldByReview ? CONCERN_KINDS[type].about : [];
  return [...SUBJECTS, ...own];
}

function severityOf(type: string): Severity {
  if (type === ALARM) return "error";
  return isConcernType(type) ? CONCERN_KINDS[type].severity : "warning";
}
