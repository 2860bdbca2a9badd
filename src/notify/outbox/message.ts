import { hash } from "node:crypto";
import { toJson } from "../../chain/xdr/json.js";
import type { Value } from "../../chain/xdr/value.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { oneLine } from "../format/one-line.js";
import type { Notice } from "../notice.js";

export const MATCH = "monitor.match";
export const ALARM = "monitor.alarm";
export const RESOLVED = "monitor.resolved";

export const SEVERITIES = ["info", "warning", "error", "critical"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** What is said when a monitor's condition begins to hold, and when it stops. */
export interface AlarmData {
  readonly monitor: string;
  readonly network: string;
  readonly severity?: Severity;
  readonly condition: "absentFor" | "rate" | "read";
  /** The value of a rate's `by`, each of which has its own alarm. It may be text from the chain. */
  readonly key?: string;
  /** The ledger in which the alarm was raised. Its `monitor.resolved` has the same. */
  readonly raisedIn: number;
  /** The ledger in which this happened. */
  readonly ledger: number;
  /** What a `read` gave. */
  readonly result?: Value;
  readonly message: string;
}

/** An alert as the outbox keeps it. */
export interface Message {
  /** The same for the same alert, on every retry, replay and replica. */
  readonly id: string;
  /** Alerts of one stream reach each sink in order. A monitor's id, `worker:<id>` or `network:<id>`. */
  readonly stream: string;
  readonly type: string;
  readonly network: string;
  /** The JSON that a webhook gets. */
  readonly body: string;
}

export type Messages = readonly [Message, ...Message[]];

/** A body once parsed, so with its big integers as decimal strings. */
export type Body =
  | { type: typeof MATCH; timestamp: string; data: { monitor: string; severity?: Severity; occurrence: Occurrence } }
  | { type: typeof ALARM | typeof RESOLVED; timestamp: string; data: AlarmData }
  | { type: string; timestamp: string; data: { message: string; worker?: string } };

function messageId(...parts: string[]): string {
  return `msg_${hash("sha256", JSON.stringify(parts)).slice(0, 32)}`;
}

/** Gives an occurrence's message for each monitor that matched it. What their bodies share is written once. */
export function matchMessages(network: string, occurrence: Occurrence) {
  const timestamp = new Date(occurrence.block.timestamp * 1000).toISOString();
  const start = `{"type":"${MATCH}","timestamp":"${timestamp}","data":{"monitor":`;
  const end = `,"occurrence":${toJson(occurrence)}}}`;
  return (monitor: string, severity?: Severity): Message => ({
    // A test network repeats its occurrence ids after a reset, but not its hashes.
    id: messageId(network, monitor, occurrence.id, occurrence.tx.hash),
    stream: monitor,
    type: MATCH,
    network,
    body: `${start}${JSON.stringify(monitor)}${severity ? `,"severity":"${severity}"` : ""}${end}`,
  });
}

export function matchMessage(network: string, monitor: string, occurrence: Occurrence, severity?: Severity): Message {
  return matchMessages(network, occurrence)(monitor, severity);
}

/** It goes in the monitor's own stream, so that no sink hears of the end before the beginning. */
export function alarmMessage(
  type: typeof ALARM | typeof RESOLVED,
  data: AlarmData,
  closeTime: number,
  generation = "",
): Message {
  const { network, monitor, key = "", raisedIn } = data;
  const timestamp = new Date(closeTime * 1000).toISOString();
  return {
    id: messageId(network, monitor, type, key, `${raisedIn}`, generation),
    stream: monitor,
    type,
    network,
    body: toJson({ type, timestamp, data }),
  };
}

export function noticeMessage(network: string, notice: Notice, nowMs: number): Message {
  const { id, type, workerId, message, data } = notice;
  return {
    id: messageId(network, type, id),
    stream: workerId === undefined ? `network:${network}` : `worker:${workerId}`,
    type,
    network,
    body: toJson({
      type,
      timestamp: new Date(nowMs).toISOString(),
      data: { ...data, network, worker: workerId, message: oneLine(message) },
    }),
  };
}
