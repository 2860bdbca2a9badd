import { inPieces } from "../../base/in-pieces.js";
import type { Database } from "../database/database.js";
import { ROWS_PER_STATEMENT } from "../notify/outbox-append.js";

interface Tables {
  concerns: { id: string; holder: string | null; found_at: number; body: string };
  incidents: { concern_id: string; incident_key: string; body: string };
  acknowledgements: { concern_id: string; mark: number };
  declarations: { holder: string; lease_until: number };
}

/** The holder of a concern that a notice has raised, and that no daemon has to see for it to stand. */
export const REMEMBERED = "";

export interface ConcernRow {
  readonly id: string;
  /** The daemon that sees it. Null once that one no longer does, or once it is acknowledged. */
  readonly holder: string | null;
  /** Unix milliseconds. */
  readonly foundAt: number;
  readonly body: string;
}

/** A notice of trouble whose end has not been announced. */
export interface OpenIncident {
  readonly concernId: string;
  readonly key: string;
  readonly type: string;
  readonly network: string;
  readonly stream: string;
  readonly sinks: readonly string[];
  /** Unix milliseconds. */
  readonly openedAt: number;
}

/** What the daemons on one store know together of their concerns, and of who has been told. */
export class ConcernStore {
  private readonly query;

  constructor(private readonly database: Database) {
    this.query = database.tables<Tables>();
  }

  rows(): Promise<ConcernRow[]> {
    return this.query.selectFrom("concerns").select(["id", "holder", "found_at as foundAt", "body"]).execute();
  }

  /** The daemons that are running. */
  async holders(): Promise<Set<string>> {
    const running = this.query.selectFrom("declarations").select("holder").where("lease_until", ">", this.database.now);
    return new Set((await running.execute()).map(({ holder }) => holder));
  }

  /** A concern that is there already keeps the time at which it was found. */
  async save(rows: readonly ConcernRow[]): Promise<void> {
    for (const piece of inPieces(rows, ROWS_PER_STATEMENT)) {
      await this.query
        .insertInto("concerns")
        .values(piece.map(({ foundAt, ...row }) => ({ ...row, found_at: foundAt })))
        .onConflict((conflict) =>
          conflict
            .column("id")
            .doUpdateSet((row) => ({ holder: row.ref("excluded.holder"), body: row.ref("excluded.body") })),
        )
        .execute();
    }
  }

  /** Its row stays for a while, so that another daemon that sees the same can take it on. */
  async release(ids: readonly string[], holder: string): Promise<void> {
    for (const piece of inPieces(ids, ROWS_PER_STATEMENT)) {
      const held = this.query.updateTable("concerns").where("id", "in", piece).where("holder", "=", holder);
      await held.set({ holder: null }).execute();
    }
  }

  /** Leaves those that have been taken on since they were read. */
  async remove(rows: readonly Pick<ConcernRow, "id" | "holder">[]): Promise<void> {
    for (const holder of new Set(rows.map((row) => row.holder))) {
      const ids = rows.filter((row) => row.holder === holder).map(({ id }) => id);
      for (const piece of inPieces(ids, ROWS_PER_STATEMENT)) {
        const named = this.query.deleteFrom("concerns").where("id", "in", piece);
        await named.where("holder", holder === null ? "is" : "=", holder).execute();
      }
    }
  }

  /** By concern, the mark up to which it has been acknowledged. */
  async acknowledged(): Promise<Map<string, number>> {
    const rows = await this.query.selectFrom("acknowledgements").selectAll().execute();
    return new Map(rows.map((row) => [row.concern_id, row.mark]));
  }

  async acknowledge(marks: readonly { id: string; mark: number }[]): Promise<void> {
    for (const piece of inPieces(marks, ROWS_PER_STATEMENT)) {
      await this.query
        .insertInto("acknowledgements")
        .values(piece.map(({ id, mark }) => ({ concern_id: id, mark })))
        .onConflict((conflict) =>
          conflict.column("concern_id").doUpdateSet((row) => ({ mark: row.ref("excluded.mark") })),
        )
        .execute();
    }
  }

  async incidents(): Promise<OpenIncident[]> {
    const rows = await this.query.selectFrom("incidents").select("body").execute();
    return rows.map(({ body }) => JSON.parse(body));
  }

  /** Whoever heard of an earlier notice of the same incident is still owed its end. */
  async openIncident(incident: OpenIncident): Promise<void> {
    const name = { concern_id: incident.concernId, incident_key: incident.key };
    const rows = this.query.selectFrom("incidents").select("body");
    const earlier = await rows.where((row) => row.and(name)).executeTakeFirst();
    const told = earlier ? (JSON.parse(earlier.body) as OpenIncident).sinks : [];
    const body = JSON.stringify({ ...incident, sinks: [...new Set([...told, ...incident.sinks])] });
    await this.query
      .insertInto("incidents")
      .values({ ...name, body })
      .onConflict((conflict) => conflict.columns(["concern_id", "incident_key"]).doUpdateSet({ body }))
      .execute();
  }

  async closeIncidents(keys: readonly string[]): Promise<void> {
    for (const piece of inPieces(keys, ROWS_PER_STATEMENT)) {
      await this.query.deleteFrom("incidents").where("incident_key", "in", piece).execute();
    }
  }
}
