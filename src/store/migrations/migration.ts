import type { ColumnDefinitionBuilder, CreateTableBuilder, Expression, Kysely, SchemaModule } from "kysely";

export interface Schema {
  /** The transaction in which it runs, for a migration that moves data. */
  readonly tables: <Tables>() => Kysely<Tables>;
  readonly builder: SchemaModule;
  /** Text that sorts by bytes on both databases. Numbers, flags included, are `bigint`. */
  readonly text: Expression<unknown>;
  /** Starts a table whose primary key `seq` counts up and is never reused. */
  readonly numbered: (table: string) => CreateTableBuilder<string, "seq">;
}

/** Once released, a migration never changes. */
export type Migration = (schema: Schema) => Promise<void>;

export const required = (column: ColumnDefinitionBuilder) => column.notNull();
