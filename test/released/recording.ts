import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import pg from "pg";
import { expect, onTestFinished } from "vitest";
import { run } from "../../src/index.js";
import * as sandboxModule from "../../src/sandbox/index.js";
import { apiClient } from "../support/api.js";
import { runCli } from "../support/cli.js";
import { storeLocation } from "../support/database.js";
import { tempDir } from "../support/temp-dir.js";
import { environment, parseLines, writeLedgers } from "./questions.js";
import { type Contracts, PASSPHRASE, setScene } from "./scene.js";

interface Facts {
  contracts: Contracts;
  /** The flags of each backfill that was recorded. */
  backfills: Record<"files" | "store" | "distributed", string[]>;
  verdictFingerprint: string;
  corpus: Record<string, { count: number; sha256: string }>;
}

export const onPostgres = process.env.SIDEREAL_TEST_STORE === "postgres";

/** One release's folder, and the ways to bring what it holds back to life for the length of a test. */
export class Recording {
  readonly facts: Facts;

  constructor(readonly version: string) {
    this.facts = JSON.parse(this.text("facts.json"));
  }

  path(name: string) {
    return join(import.meta.dirname, this.version, name);
  }

  text(name: string) {
    return readFileSync(this.path(name), "utf8");
  }

  lines(name: string) {
    return this.text(name).trim().split("\n");
  }

  records(name: string) {
    return parseLines(this.text(name));
  }

  /** What the release's API listed, by path. */
  answers() {
    const lists = new Map<string, any[]>();
    for (const { path, item } of this.records("api.jsonl")) lists.set(path, [...(lists.get(path) ?? []), item]);
    return lists;
  }

  /** The items of one paged list, such as `windows`. */
  listed(name: string) {
    return this.answers().get(`/v1/${name}?limit=200`)!;
  }

  /** A folder of the ledgers that the release's sandbox wrote. */
  ledgers() {
    return writeLedgers(tempDir(), this.lines("ledgers.txt"));
  }

  dump() {
    return this.text(onPostgres ? "store.postgres.sql" : "store.sqlite.sql");
  }

  /** Loads the store with the database's own driver, so that today's code first meets it as the release left it. */
  async store() {
    const location = await storeLocation();
    // On a machine whose clock is behind the recorder's, a retry would otherwise not come due.
    const now = Date.now();
    const statements = `${this.dump()}\nupdate ${onPostgres ? "public." : ""}lanes set due_at = ${now} where due_at > ${now};`;
    if (onPostgres) {
      const client = new pg.Client(location);
      await client.connect();
      await client.query(statements).finally(() => client.end());
    } else {
      new Sqlite(location).exec(statements).close();
    }
    return location;
  }

  /** Today's sandbox with the recorded ledgers as its history. A replay has no accounts and no contracts. */
  async replay() {
    const sandbox = await sandboxModule.startSandbox({ replay: [this.ledgers()], networkPassphrase: PASSPHRASE });
    onTestFinished(() => sandbox.stop());
    return sandbox;
  }

  /** A replay on which the recording's workers can go on. */
  async chain() {
    const sandbox = await this.replay();
    const deployed = setScene(sandboxModule, sandbox);
    expect(deployed, "The sandbox has to give the contracts their recorded ids").toEqual(this.facts.contracts);
    return sandbox;
  }

  /** Today's daemon on the release's config. */
  async daemon(places: Parameters<typeof environment>[0]) {
    const [config, env] = [this.path("sidereal.yaml"), environment(places)];
    const engine = await run(config, { env });
    onTestFinished(() => engine.stop());
    return { ...apiClient(engine.url!), command: (...args: string[]) => output([...args, "--config", config], env) };
  }
}

/** Runs today's command, which has to succeed. */
export async function output(args: string[], env?: Record<string, string>) {
  const { code, stdout, stderr } = await runCli(args, { env });
  expect(code, stderr).toBe(0);
  return { stdout, stderr };
}

export const recordings = readdirSync(import.meta.dirname)
  .filter((name) => /^\d+\.\d+/.test(name))
  .map((version) => new Recording(version));
