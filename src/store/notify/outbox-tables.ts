import type { Generated } from "kysely";
import type { Trouble } from "../../notify/outbox/episodes.js";
import type { Message } from "../../notify/outbox/message.js";
import type { Suspension } from "../../watch/monitors/backlog.js";

export type DeliveryState = "pending" | "delivered" | "dead";

/** Failures with no delivery between them. */
export interface RunOfFailures {
  sink: string;
  reason: string;
  failures: number;
  since: number;
  /** 1 once it is more than a blip. */
  lasting: number;
}

export interface OutboxTables {
  messages: Message & { seq: Generated<number>; created_at: number };
  deliveries: {
    seq: Generated<number>;
    message_id: string;
    stream: string;
    sink: string;
    state: DeliveryState;
    attempts: Generated<number>;
    error: string | null;
    updated_at: number;
  };
  lanes: {
    stream: string;
    sink: string;
    pending: Generated<number>;
    dead: Generated<number>;
    holder: string | null;
    /** When anyone may next take the lane: the end of its holder's lease, or of its backoff. */
    due_at: Generated<number>;
  };
  suspensions: {
    seq: Generated<number>;
    monitor: string;
    sink: string;
    network: string;
    from_ledger: number;
    to_ledger: number;
    state: Suspension["state"];
  };
  sink_faults: RunOfFailures & { stream: string };
  sink_holds: RunOfFailures & {
    /** Stands for the settings that were at fault. Replicas differ in them while a change is rolled out. */
    fingerprint: string;
    /** Null: not until someone asks. */
    probe_at: number | null;
  };
  sink_episodes: { sink: string; trouble: Trouble; body: string };
  sink_receipts: { sink: string; message_id: string; recipient: string };
}
