import { sql } from "kysely";
import type { Migration } from "./migration.js";

/** PostgreSQL gives a statement 30 s, and windows are never pruned. */
const ROWS_PER_STATEMENT = 20_000;

export const windowKinds: Migration = async ({ builder, tables }) => {
  await builder.alterTable("windows").renameColumn("lane", "queue").execute();
  await builder.alterTable("claims").renameColumn("lane", "queue").execute();
  // Every excuse is also in window_excuses.
  await builder.alterTable("windows").dropColumn("excused").execute();

  // Until now only the letter in a window's id told its kind. It becomes the first key of the window's JSON.
  const kind = sql`case substr(window_id, length(worker_id) + 2, 1)
    when 't' then 'time' when 'e' then 'event' else 'computation' end`;
  const { rows } = await sql<{ last: number | null }>`select max(seq) as last from windows`.execute(tables());
  for (let after = 0; after < (rows[0]?.last ?? 0); after += ROWS_PER_STATEMENT) {
    await sql`update windows set body = '{"kind":"' || ${kind} || '",' || substr(body, 2)
      where seq > ${after} and seq <= ${after + ROWS_PER_STATEMENT}`.execute(tables());
  }
  const afterWindowKey = sql.lit('{"window":{'.length + 1);
  await sql`update window_cases set body = '{"window":{"kind":"' || ${kind} || '",' || substr(body, ${afterWindowKey})`.execute(
    tables(),
  );
};
