import { type ColumnDefinitionBuilder, type CreateTableBuilder, type Kysely, sql } from "kysely";

/**
 * What a column holds, which is never null unless it is `optional`. Text sorts by bytes on both databases. Numbers,
 * flags included, are `bigint`, and a `counter` starts at 0. The `key` columns, in their order, are the primary key.
 * A `serial` is a primary key that counts up and is never reused.
 */
type Column = "text" | "number" | "counter" | "serial" | `${"optional" | "key"} ${"text" | "number"}` | "unique text";
type UniqueConstraint = { unique: string[] };

/** Once released, a migration never changes, and neither does the SQL that `schemaOf` writes for it. */
export type Migration = (schema: ReturnType<typeof schemaOf>) => Promise<void>;

/** `query` is the transaction in which the migration runs. */
export function schemaOf(query: Kysely<unknown>, dialect: "sqlite" | "postgres") {
  const builder = query.schema;
  const sqlite = dialect === "sqlite";

  function typeOf(column: Column) {
    if (column === "serial") return sqlite ? "integer" : "bigserial";
    if (column.endsWith("text")) return sqlite ? sql`text` : sql`text collate "C"`;
    return "bigint";
  }

  function constrain(definition: ColumnDefinitionBuilder, column: Column): ColumnDefinitionBuilder {
    if (column === "serial") return sqlite ? definition.primaryKey().autoIncrement() : definition.primaryKey();
    if (column === "counter") return definition.notNull().defaultTo(0);
    if (column === "unique text") return definition.notNull().unique();
    return column.startsWith("optional") ? definition : definition.notNull();
  }

  async function createTable(name: string, parts: Record<string, Column | UniqueConstraint>) {
    const key = Object.keys(parts).filter((field) => parts[field] === "key text" || parts[field] === "key number");
    let table: CreateTableBuilder<string, string> = builder.createTable(name);
    if (key.length > 1) table = table.addPrimaryKeyConstraint(`${name}_key`, key);
    for (const [field, part] of Object.entries(parts)) {
      const isWholeKey = key.length === 1 && key[0] === field;
      if (typeof part === "object") table = table.addUniqueConstraint(field, part.unique);
      else table = table.addColumn(field, typeOf(part), (it) => (isWholeKey ? it.primaryKey() : constrain(it, part)));
    }
    await table.execute();
  }

  async function addColumn(table: string, field: string, column: Column) {
    const alter = builder.alterTable(table);
    await alter.addColumn(field, typeOf(column), (it) => constrain(it, column)).execute();
  }

  /** The index is named `<table>_by_<name>`. */
  async function createIndex(table: string, name: string, fields: string[]) {
    await builder.createIndex(`${table}_by_${name}`).on(table).columns(fields).execute();
  }

  /** For a migration that moves data. */
  const tables = <Tables>() => query as Kysely<Tables>;

  return { builder, createTable, addColumn, createIndex, dialect, tables };
}
