import type { Generated } from "kysely";
import type { Database } from "../database/database.js";

interface Tables {
  resources: { seq: Generated<number>; kind: string; id: string; body: string };
}

export interface StoredResource {
  readonly kind: string;
  readonly id: string;
  readonly body: unknown;
  /** Of one that has been read. Every write takes a new number. */
  readonly seq?: number;
}

/** A damaged body is given as null, which no schema accepts, so that the other rows can still be read. */
function readBody(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** The specs, sinks, monitors, workers and backstops that were made through the API. */
export class ResourceStore {
  private readonly query;

  constructor(database: Database) {
    this.query = database.tables<Tables>();
  }

  /** Differs after every change, since a write takes a new number and a removal lowers the count. */
  async version(): Promise<string> {
    const { last, count } = await this.query
      .selectFrom("resources")
      .select(({ fn }) => [fn.max("seq").as("last"), fn.countAll().as("count")])
      .executeTakeFirstOrThrow();
    return `${last}/${count}`;
  }

  async all(): Promise<StoredResource[]> {
    const rows = await this.query.selectFrom("resources").selectAll().orderBy("id").execute();
    return rows.map((row) => ({ ...row, body: readBody(row.body) }));
  }

  /** Call it in a transaction. Without a body, the resource is removed. */
  async write({ kind, id, body }: StoredResource): Promise<void> {
    await this.query.deleteFrom("resources").where("kind", "=", kind).where("id", "=", id).execute();
    if (body !== undefined)
      await this.query
        .insertInto("resources")
        .values({ kind, id, body: JSON.stringify(body) })
        .execute();
  }
}
