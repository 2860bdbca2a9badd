import { type Dialect, PostgresDialect, PostgresQueryCompiler } from "kysely";
import pg from "pg";

/** PostgreSQL's text cannot hold NUL, and one in a sink's answer or a request must not fail the query. */
class Compiler extends PostgresQueryCompiler {
  protected override addParameter(value: unknown): void {
    super.addParameter(typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value);
  }
}

export function postgresDialect(url: string): Dialect {
  // Every bigint column holds a ledger, a count, a fee or a time, all far below 2^53. Amounts are text.
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const pool = new pg.Pool({
    connectionString: url,
    types,
    max: 10,
    connectionTimeoutMillis: 5_000,
    query_timeout: 30_000,
    keepAlive: true,
    // A replica that freezes inside a transaction must not keep its row locks for longer than its lease.
    idle_in_transaction_session_timeout: 5_000,
  });
  // A broken connection also fails the query that next uses it, which is where it is reported.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  return Object.assign(new PostgresDialect({ pool }), { createQueryCompiler: () => new Compiler() });
}
