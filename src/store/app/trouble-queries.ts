// What the store shows of trouble. Each query reads rows that are in trouble, and none reads a backlog or a history.

import { sql } from "kysely";
import { SINK_NOTICES } from "../../notify/outbox/episodes.js";
import type { Head } from "../../watch/conditions/condition-state.js";
import type { Tries } from "../../workers/worker-store.js";
import type { Database } from "../database/database.js";
import type { OutboxTables } from "../notify/outbox-tables.js";
import { workerTables } from "../workers/worker-tables.js";

/** Word for word the condition of the index `windows_tried`, which is used only then. A bare `state` would draw SQLite to another. */
const IS_TRIED = sql<boolean>`(state || '') = 'owed' and tries <> '{}' and tries not like '%"notDue":true%'`;

/** Of each worker that owes a window which it has tried in vain, the newest such window. */
export async function triedWindows(database: Database) {
  const windows = workerTables(database).selectFrom("windows");
  const newest = windows
    .select(({ fn }) => fn.max("seq").as("seq"))
    .where(IS_TRIED)
    .groupBy("worker_id");
  const rows = await windows.select(["worker_id", "window_id", "tries"]).where("seq", "in", newest).execute();
  return rows.map((row) => {
    const byOperator: Record<string, Tries> = JSON.parse(row.tries);
    const [tries] = Object.values(byOperator).sort((a, b) => (b.at ?? 0) - (a.at ?? 0));
    return { workerId: row.worker_id, windowId: row.window_id, tries };
  });
}

/** For each worker and state, the windows that only a person can move on. `mark` rises with each new one. */
export function stoppedWindows(database: Database) {
  return workerTables(database)
    .selectFrom("windows")
    .select(({ fn }) => [
      "worker_id as workerId",
      "state",
      fn.countAll<number>().as("count"),
      fn.max("changed_at").as("mark"),
      fn.max<string | null>("reason").as("reason"),
    ])
    .where("state", "in", ["unknown", "held", "given-up"])
    .groupBy(["worker_id", "state"])
    .execute();
}

/** By sink, the failure that began last, of those that no delivery has followed. */
export async function sinkFailures(database: Database): Promise<Map<string, string>> {
  const faults = database.tables<OutboxTables>().selectFrom("sink_faults").select(["sink", "reason"]);
  const rows = await faults.where("stream", "<>", SINK_NOTICES).orderBy("since").execute();
  return new Map(rows.map(({ sink, reason }) => [sink, reason]));
}

/** The monitors whose `read` fails, each with why. */
export async function failedReads(database: Database) {
  const rows = await database
    .tables<{ conditions: Record<"network" | "book" | "monitor" | "slot" | "body", string> }>()
    .selectFrom("conditions")
    .select(["network", "monitor", "body"])
    .where((row) => row.and({ book: "reads", slot: "head" }))
    .where("body", "like", '%"failure":%')
    .execute();
  return rows.flatMap(({ body, ...names }) => {
    const { failure } = JSON.parse(body) as Head;
    return failure ? { ...names, reason: failure.reason } : [];
  });
}
