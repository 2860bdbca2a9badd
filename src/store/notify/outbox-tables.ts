import type { Generated } from "kysely";
import type { Suspension } from "../../watch/monitors/backlog.js";

export type DeliveryState = "pending" | "delivered" | "dead";

export interface OutboxTables {
  messages: {
    seq: Generated<number>;
    id: string;
    stream: string;
    type: string;
    network: string;
    body: string;
    created_at: number;
  };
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
}
