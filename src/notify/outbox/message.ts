import { createHash } from "node:crypto";
import { toJson } from "../../chain/xdr/json.js";
import type { Occurrence } from "../../decode/occurrence.js";
import type { Notice } from "../notice.js";

export const MATCH = "monitor.match";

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
  | { type: typeof MATCH; timestamp: string; data: { monitor: string; occurrence: Occurrence } }
  | { type: string; timestamp: string; data: { message: string; worker?: string } };

function messageId(...parts: string[]): string {
  return `msg_${createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32)}`;
}

export function matchMessage(network: string, monitor: string, occurrence: Occurrence): Message {
  const timestamp = new Date(occurrence.block.timestamp * 1000).toISOString();
  return {
    // A test network repeats its occurrence ids after a reset, but not its hashes.
    id: messageId(network, monitor, occurrence.id, occurrence.tx.hash),
    stream: monitor,
    type: MATCH,
    network,
    body: toJson({ type: MATCH, timestamp, data: { monitor, occurrence } }),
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
      data: { ...data, network, worker: workerId, message },
    }),
  };
}
