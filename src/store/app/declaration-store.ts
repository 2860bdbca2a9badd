import { hash } from "node:crypto";
import { sql } from "kysely";
import { inPieces } from "../../base/in-pieces.js";
import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import type { NamedSpecs } from "../../watch/monitors/subscribe.js";
import type { Database } from "../database/database.js";
import { ROWS_PER_STATEMENT } from "../notify/outbox-append.js";
import { sourceStore } from "../watch/source-store.js";

interface Tables {
  declarations: { holder: string; digest: string; body: string; lease_until: number };
  unmatched_monitors: { network: string; monitor: string; from_ledger: number };
}

/** What a daemon tells the others on its store of its config file. */
export interface Declaration {
  /** The account of its key, or null if it has none. */
  readonly operator: string | null;
  readonly monitors: readonly Monitor[];
  /** Those that the monitors name, by hash, since two files can use one name for different specs. */
  readonly specs: NamedSpecs;
  /** Each sink's fingerprint. */
  readonly sinks: Readonly<Record<string, string>>;
  /** The digest of what the file gives each list. */
  readonly lists?: Readonly<Record<string, string>>;
  /** Each network's `notify`. */
  readonly notify: Readonly<Record<string, readonly string[]>>;
}

export type Declarations = { readonly version: string; readonly declarations: readonly Declaration[] };

/** Ledgers that were read while no running daemon declared a monitor. */
export interface Unmatched {
  readonly monitor: Monitor;
  readonly fromLedger: number;
  readonly toLedger: number;
}

const keyOf = (network: string, monitor: string) => `${monitor}:${network}`;

/** One row for each daemon, from its start until it stops or another finds that its lease has run out. */
export class DeclarationStore {
  private readonly query;

  constructor(private readonly database: Database) {
    this.query = database.tables<Tables>();
  }

  /** Differs whenever `others` would. */
  async version(holder: string): Promise<string> {
    const rows = await this.besides(holder).select("digest").execute();
    return rows.map(({ digest }) => digest).join();
  }

  /** With `running`, those whose lease has run out are left out. */
  async others(holder = "", { running = false } = {}): Promise<Declarations> {
    const rows = await this.besides(holder)
      .select(["digest", "body"])
      .$if(running, (query) => query.where("lease_until", ">", this.database.now))
      .execute();
    return {
      version: rows.map(({ digest }) => digest).join(),
      declarations: rows.map(({ body }) => JSON.parse(body)),
    };
  }

  /** Call it in a transaction. Gives what its monitors have missed since a daemon last declared them. */
  async publish(holder: string, declaration: Declaration, leaseMs: number): Promise<Unmatched[]> {
    const body = JSON.stringify(declaration);
    const row = { body, digest: hash("sha256", body), lease_until: this.after(leaseMs) };
    await this.query
      .insertInto("declarations")
      .values({ holder, ...row })
      .onConflict((conflict) => conflict.column("holder").doUpdateSet(row))
      .execute();

    const declared = new Map(declaration.monitors.map((monitor) => [keyOf(monitor.network, monitor.id), monitor]));
    const missed: Unmatched[] = [];
    for (const left of await this.query.selectFrom("unmatched_monitors").selectAll().execute()) {
      const monitor = declared.get(keyOf(left.network, left.monitor));
      if (!monitor) continue;
      await this.query
        .deleteFrom("unmatched_monitors")
        .where("network", "=", left.network)
        .where("monitor", "=", left.monitor)
        .execute();
      const toLedger = (await sourceStore(this.database).get(left.network))?.cursor ?? 0;
      if (toLedger >= left.from_ledger) missed.push({ monitor, fromLedger: left.from_ledger, toLedger });
    }
    return missed;
  }

  /** The monitors on a network that nobody has declared since their daemon stopped. */
  async unmatched(network: string): Promise<string[]> {
    const rows = await this.query
      .selectFrom("unmatched_monitors")
      .select("monitor")
      .where("network", "=", network)
      .execute();
    return rows.map(({ monitor }) => monitor);
  }

  /** For a monitor that has been removed, and so misses nothing. */
  async forgetUnmatched(monitor: string): Promise<void> {
    await this.query.deleteFrom("unmatched_monitors").where("monitor", "=", monitor).execute();
  }

  /** The holders whose lease has not run out. */
  async running(): Promise<Set<string>> {
    const running = this.query.selectFrom("declarations").where("lease_until", ">", this.database.now);
    return new Set((await running.select("holder").execute()).map(({ holder }) => holder));
  }

  /** False if the declaration has been withdrawn. */
  async renew(holder: string, leaseMs: number): Promise<boolean> {
    const { numUpdatedRows } = await this.query
      .updateTable("declarations")
      .set({ lease_until: this.after(leaseMs) })
      .where("holder", "=", holder)
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0;
  }

  /** The holders whose lease has run out. */
  async lapsed(): Promise<string[]> {
    const lapsed = this.query.selectFrom("declarations").where("lease_until", "<=", this.database.now);
    return (await lapsed.select("holder").execute()).map(({ holder }) => holder);
  }

  /** Call it in a transaction. Notes the ledger from which nobody matches the monitors that only these declared. */
  async withdraw(holders: readonly string[]): Promise<void> {
    if (holders.length === 0) return;
    const gone = await this.query.deleteFrom("declarations").where("holder", "in", holders).returning("body").execute();
    const remaining = (await this.others()).declarations.flatMap(({ monitors }) => monitors);
    const stillMatched = new Set(remaining.map(({ network, id }) => keyOf(network, id)));
    const dropped = gone
      .flatMap(({ body }) => (JSON.parse(body) as Declaration).monitors)
      .filter(({ network, id }) => !stillMatched.has(keyOf(network, id)));
    for (const network of new Set(dropped.map((monitor) => monitor.network))) {
      const source = await sourceStore(this.database).get(network);
      if (!source) continue;
      const rows = dropped
        .filter((monitor) => monitor.network === network)
        .map(({ id }) => ({ network, monitor: id, from_ledger: source.cursor + 1 }));
      for (const piece of inPieces(rows, ROWS_PER_STATEMENT)) {
        const insert = this.query.insertInto("unmatched_monitors").values(piece);
        await insert.onConflict((conflict) => conflict.doNothing()).execute();
      }
    }
  }

  private besides(holder: string) {
    return this.query.selectFrom("declarations").where("holder", "!=", holder).orderBy("holder");
  }

  private after(ms: number) {
    return sql<number>`${this.database.now} + ${ms}`;
  }
}
