import { type Kysely, sql } from "kysely";
import type { Migration } from "./migration.js";

/** The dead letters that a store already has are no news. The next one is. */
async function takeDeadLettersAsTold(query: Kysely<unknown>): Promise<void> {
  const { rows } = await sql<{ sink: string; dead: number; network: string }>`
    select d.sink, count(*) as dead, min(m.network) as network
    from deliveries as d join messages as m on m.id = d.message_id
    where d.state = 'dead' group by d.sink`.execute(query);
  const episode = { startedAt: 0, isRelapse: false, calmSince: null, endedAt: null, grewAt: 0, listeners: [] };
  for (const { sink, dead, network } of rows) {
    const body = JSON.stringify({ ...episode, dead, network });
    await sql`insert into sink_episodes (sink, trouble, body) values (${sink}, 'dead', ${body})`.execute(query);
  }
}

export const sinks: Migration = async ({ createTable, tables }) => {
  const runOfFailures = { reason: "text", failures: "number", since: "number", lasting: "number" } as const;
  await createTable("sink_faults", { sink: "key text", ...runOfFailures, stream: "key text" });

  await createTable("sink_holds", {
    sink: "key text",
    ...runOfFailures,
    fingerprint: "key text",
    probe_at: "optional number",
  });

  await createTable("sink_episodes", { sink: "key text", trouble: "key text", body: "text" });

  await createTable("sink_receipts", { sink: "key text", message_id: "key text", recipient: "key text" });

  await takeDeadLettersAsTold(tables());
};
