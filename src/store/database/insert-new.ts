import { CompiledQuery } from "kysely";
import { type Database, withoutUndo } from "./database.js";

/**
 * Inserts those of the rows that clash with none that is there, and gives the columns `returning` of each. The rows are
 * at least one, all with the same columns. For hundreds of rows, Kysely takes longer to build this than SQLite to run it.
 */
export async function insertNew<Returned>(
  transaction: Database,
  table: string,
  rows: readonly Record<string, string | number>[],
  returning: readonly (keyof Returned & string)[],
): Promise<Returned[]> {
  const columns = Object.keys(rows[0] ?? {});
  const values: unknown[] = [];
  for (const row of rows) for (const column of columns) values.push(row[column]);
  const tuple = (row: number) => columns.map((_name, column) => `$${row * columns.length + column + 1}`).join();
  const unnumbered = columns.map(() => "?").join();
  const tuples = rows.map((_row, index) => (transaction.dialect === "sqlite" ? unnumbered : tuple(index)));
  const statement = `insert ${withoutUndo(transaction)} into ${table} (${columns.join()}) values (${tuples.join("),(")})
    on conflict do nothing returning ${returning.join()}`;
  return (await transaction.tables().executeQuery<Returned>(CompiledQuery.raw(statement, values))).rows;
}
