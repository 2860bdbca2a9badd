import type { Database } from "../database/database.js";

interface Tables {
  config_runs: { holder: string; body: string };
}

/** What is remembered of a config from its last run. Unlike a declaration, it outlasts the daemon. */
export interface ConfigRun {
  readonly holder: string;
  /** The accounts of the daemon's keys, or null if it has none. */
  readonly operator: string | null;
  /** A hash of the file's path, or of the program's for a config that was given as an object. */
  readonly path: string;
  /** A hash of the host, the file's path and the server's port. A config that is no file has none. */
  readonly place?: string;
  /** What it declares, such as `monitors/deposits`, in order. */
  readonly names: readonly string[];
  /** The monitors that it has dropped, and that a daemon with its older version still ran. */
  readonly leaving: readonly string[];
  /** The account of each signer that alone can tell it, by the fingerprint of the signer's settings. */
  readonly accounts: Readonly<Record<string, string>>;
}

export class ConfigRunStore {
  private readonly query;

  constructor(database: Database) {
    this.query = database.tables<Tables>();
  }

  async all(): Promise<ConfigRun[]> {
    const rows = await this.query.selectFrom("config_runs").select("body").orderBy("holder").execute();
    return rows.map(({ body }) => JSON.parse(body));
  }

  /** Call it in a transaction. */
  async replace(earlier: readonly ConfigRun[], run: ConfigRun): Promise<void> {
    const holders = [run, ...earlier].map(({ holder }) => holder);
    await this.query.deleteFrom("config_runs").where("holder", "in", holders).execute();
    await this.query
      .insertInto("config_runs")
      .values({ holder: run.holder, body: JSON.stringify(run) })
      .execute();
  }
}
