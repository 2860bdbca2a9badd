import { type Kysely, sql } from "kysely";
import { type Migration, required } from "./migration.js";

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

export const sinks: Migration = async ({ builder, text, tables }) => {
  const runOfFailures = (table: string) =>
    builder
      .createTable(table)
      .addColumn("sink", text, required)
      .addColumn("reason", text, required)
      .addColumn("failures", "bigint", required)
      .addColumn("since", "bigint", required)
      .addColumn("lasting", "bigint", required);

  await runOfFailures("sink_faults")
    .addColumn("stream", text, required)
    .addPrimaryKeyConstraint("sink_faults_key", ["sink", "stream"])
    .execute();

  await runOfFailures("sink_holds")
    .addColumn("fingerprint", text, required)
    .addColumn("probe_at", "bigint")
    .addPrimaryKeyConstraint("sink_holds_key", ["sink", "fingerprint"])
    .execute();

  await builder
    .createTable("sink_episodes")
    .addColumn("sink", text, required)
    .addColumn("trouble", text, required)
    .addColumn("body", text, required)
    .addPrimaryKeyConstraint("sink_episodes_key", ["sink", "trouble"])
    .execute();

  await builder
    .createTable("sink_receipts")
    .addColumn("sink", text, required)
    .addColumn("message_id", text, required)
    .addColumn("recipient", text, required)
    .addPrimaryKeyConstraint("sink_receipts_key", ["sink", "message_id", "recipient"])
    .execute();

  await takeDeadLettersAsTold(tables());
};
