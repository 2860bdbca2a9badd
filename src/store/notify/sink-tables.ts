import type { Trouble } from "../../notify/outbox/episodes.js";
import type { OutboxTables } from "./outbox-tables.js";

/** Failures with no delivery between them. */
export interface RunOfFailures {
  sink: string;
  reason: string;
  failures: number;
  since: number;
  /** 1 once it is more than a blip. */
  lasting: number;
}

export interface SinkTables extends Pick<OutboxTables, "messages" | "deliveries" | "lanes"> {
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
