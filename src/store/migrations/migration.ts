import type { CreateTableBuilder, Expression, SchemaModule } from "kysely";
import type { Database } from "../database/database.js";

export interface Schema {
  /** The transaction in which it runs, for a migration that moves data. */
  readonly database: Database;
  readonly builder: SchemaModule;
  /** Text that sorts by bytes on both databases. Numbers, flags included, are `bigint`. */
  readonly text: Expression<unknown>;
  /** Starts a table whose primary key `seq` counts up and is never reused. */
  readonly numbered: (table: string) => CreateTableBuilder<string, "seq">;
}

/** Once released, a migration never changes. */
export type Migration = (schema: Schema) => Promise<void>;
