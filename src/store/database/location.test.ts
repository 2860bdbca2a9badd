import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { runCli } from "../../../test/support/cli.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { resolveConfig } from "../../app/config/resolve-config.js";
import { copyStore } from "../copy-store.js";
import { openDatabase } from "./database.js";
import { locationMistake } from "./location.js";

const NETWORKS = { local: { passphrase: "Local", rpc: [{ name: "node", url: "http://127.0.0.1:1" }] } };

test.each([
  "host=127.0.0.1 port=1 user=app password=hunter2",
  "application_name=x password = 'hunter2'",
  "Server=127.0.0.1;Uid=app;Pwd=hunter2",
  "PGPASSWORD=hunter2",
  '{"user":"app","password":"hunter2"}',
  "jdbc:postgresql://127.0.0.1:1/db?user=app&password=hunter2",
  " postgres://app:hunter2@127.0.0.1:1/db",
  "\ufeffpostgres://app:hunter2@127.0.0.1:1/db",
  '"postgres://app:hunter2@127.0.0.1:1/db"',
  "DATABASE_URL=postgres://app:hunter2@127.0.0.1:1/db",
  "postgres:/app:hunter2@127.0.0.1/db",
  "postgres//app:hunter2@127.0.0.1/db",
  "//app:hunter2@127.0.0.1/db",
  "postgresql+asyncpg://app:hunter2@127.0.0.1:1/db",
  "app:hunter2@127.0.0.1/db",
  "app/hunter2@127.0.0.1:1/db",
  "127.0.0.1:1:db:app:hunter2",
  "postgres://127.0.0.1:1/hunter2@127.0.0.1:1/db",
  "postgres://app:a@127.0.0.1:1/hunter2@127.0.0.1:1/db",
  "postgres://app%3Ahunter2@127.0.0.1:1/db",
  "postgres://127.0.0.1:1/db password=hunter2",
  "postgres://127.0.0.1:1/db&password=hunter2",
  "postgres://127.0.0.1:1/db?user=app;password=hunter2",
])("%s is refused with the form that is wanted, and its password is not shown", async (store) => {
  const directory = tempDir();
  const attempts = [
    () => openDatabase(store),
    () => copyStore(store, join(directory, "copy.db")),
    () => copyStore(":memory:", store),
    () => resolveConfig({ store, networks: NETWORKS }, { directory }),
  ];
  for (const attempt of attempts) {
    const error = await attempt().catch((thrown) => thrown);
    expect(error).toMatchObject({ name: "InputError", message: expect.stringContaining("postgres://") });
    expect(inspect(error)).not.toContain("hunter2");
  }
  expect(readdirSync(directory)).toEqual([]);
});

test.each([
  ":memory:",
  "postgres.db",
  "my stores/passwords.db",
  "backup-2026-01-01T10:00:00+00:00.db",
  "/home/me@example.com/host=a/backup-10:00.db",
  "C:\\Users\\me@example.com\\sidereal.db",
  "postgres://app:p%2Fa%40ss@db.example.com:5432/sidereal?sslmode=require",
  "postgres://app:p@ss=word@db.example.com/sidereal",
  "postgresql://db.example.com:5432/sidereal?user=app@tenant&password=a",
  "postgres:///sidereal?host=/var/run/postgresql",
])("%s is a location", (store) => {
  expect(locationMistake(store)).toBeUndefined();
});

const URL = "postgres://app:hunter2@127.0.0.1:1/db";

test.each([
  [["backfill", "ledgers", "--store", "host=127.0.0.1 password=hunter2"], "not a connection string"],
  [["store", "copy", URL, "copy.db"], "Cannot open the PostgreSQL store"],
  [["store", URL, "copy.db"], "unknown command '…'"],
  [["run", `--store=${URL}`], "unknown option '--store=…'"],
  [["run", "--config", URL], "There is no config at …"],
  [["check"], "sidereal.yaml:1:2: store: A store is"],
])("sidereal %j prints no password and makes no file", async (args, said) => {
  const cwd = tempDir();
  writeFileSync(join(cwd, "sidereal.yaml"), JSON.stringify({ store: `jdbc:${URL}`, networks: NETWORKS }));
  const { code, stdout, stderr } = await runCli(args, { cwd });
  expect(code).toBeGreaterThan(0);
  expect(stderr).toContain(said);
  expect(stdout + stderr).not.toContain("hunter2");
  expect(readdirSync(cwd)).toEqual(["sidereal.yaml"]);
});
