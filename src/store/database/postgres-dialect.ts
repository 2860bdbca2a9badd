import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  PostgresDialect,
  PostgresDriver,
  type PostgresPoolClient,
  PostgresQueryCompiler,
} from "kysely";
import pg from "pg";

/** The server is unreachable, out of room, shutting down, failing to write, or read-only, as after a failover. */
const OUTAGE_CODES = /^(08|53|57|58|25006|25P03)/;

/** PostgreSQL's text cannot hold NUL, and one in a sink's answer or a request must not fail the query. */
class Compiler extends PostgresQueryCompiler {
  protected override addParameter(value: unknown): void {
    super.addParameter(typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value);
  }
}

/**
 * A replica that freezes inside a transaction must not keep its row locks for longer than its lease. The limit is set
 * for each transaction, since a pooler such as PgBouncer refuses it at login and lends a session for one transaction
 * only. It goes in one message with `begin`, which costs no round trip and leaves no moment without it.
 */
class Driver extends PostgresDriver {
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw("begin; set local idle_in_transaction_session_timeout = '5s'"));
  }
}

/**
 * After an outage a connection is not used again. One whose query timed out may be inside a transaction that nobody
 * will commit, and one to a server that has become a standby would refuse writes for ever.
 */
function untilOutage(client: pg.PoolClient, onOutage: (error: Error) => void): PostgresPoolClient {
  let outage: Error | undefined;
  const query = async (text: string, parameters: unknown[]) => {
    if (outage) throw outage;
    return client.query(text, parameters).catch((error: Error) => {
      if (!(error instanceof pg.DatabaseError) || OUTAGE_CODES.test(error.code ?? "")) {
        outage = error;
        onOutage(error);
      }
      throw error;
    });
  };
  return { query, release: () => client.release(outage) } as unknown as PostgresPoolClient;
}

export function postgresDialect(url: string, onOutage: (error: Error) => void): Dialect {
  // Every bigint column holds a ledger, a count, a fee or a time, all far below 2^53. Amounts are text.
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const clients = new pg.Pool({
    connectionString: url,
    types,
    max: 10,
    connectionTimeoutMillis: 5_000,
    query_timeout: 30_000,
    keepAlive: true,
  });
  // A broken connection also fails the query that next uses it, which is where it is reported.
  clients.on("error", () => {});
  clients.on("connect", (client) => client.on("error", () => {}));
  const refused = (error: Error) => {
    onOutage(error);
    throw error;
  };
  const pool = {
    connect: () => clients.connect().then((client) => untilOutage(client, onOutage), refused),
    end: () => clients.end(),
  };
  return Object.assign(new PostgresDialect({ pool }), {
    createDriver: () => new Driver({ pool }),
    createQueryCompiler: () => new Compiler(),
  });
}
