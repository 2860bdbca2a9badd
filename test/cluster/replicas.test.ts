import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { copyStore } from "../../src/store/copy-store.js";
import { STORE_FORMAT } from "../../src/store/database/migrate.js";
import { apiClient, payEach, testApi } from "../support/api.js";
import { runCli, startCli } from "../support/cli.js";
import { eventually, localNetwork, testDaemon } from "../support/daemon.js";
import { postgresLocation, testDatabase } from "../support/database.js";
import { pingStage } from "../support/outage.js";
import { testReceiver } from "../support/receiver.js";
import { testSandbox } from "../support/sandbox.js";
import { tempDir } from "../support/temp-dir.js";

const rows = async (database, statement: string) => (await sql.raw(statement).execute(database.tables())).rows;

function configFile(config: object) {
  const path = join(tempDir(), "sidereal.json");
  writeFileSync(path, JSON.stringify(config));
  return path;
}

test("three processes that start together on an empty database migrate once, and answer each ping once", async () => {
  const { config, env, ping, allAnswered } = await pingStage(await postgresLocation());
  const path = configFile(config);
  const replicas = [1, 2, 3].map(() => startCli(["run", "--config", path], { env }));
  const lines = await Promise.all(replicas.map(({ waitFor }) => waitFor(/^.*Sidereal is running.*\n/m)));
  const database = await testDatabase({ location: config.store, readOnly: true });
  expect(await rows(database, "select count(*), count(distinct xmin::text) as transactions from migrations")).toEqual([
    { count: STORE_FORMAT, transactions: 1 },
  ]);
  await ping();
  await ping();
  await allAnswered();
  for (const [line] of lines) {
    await eventually(async () => (await apiClient(JSON.parse(line).url).get("/ready")).status).toBe(200);
  }
});

test("a daemon refuses a store from a newer version, and changes nothing in it", async () => {
  const store = await postgresLocation();
  const database = await testDatabase({ location: store, format: 0 });
  await rows(database, "insert into migrations values (999, 0)");
  const networks = localNetwork(await testSandbox());
  const { code, stderr } = await runCli(["run", "--config", configFile({ store, networks, server: false })]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("format 999") });
  expect(await rows(database, "select tablename from pg_tables where schemaname = 'public'")).toEqual([
    { tablename: "migrations" },
  ]);
  expect(await rows(database, "select number from migrations")).toEqual([{ number: 999 }]);
});

test("a change through one replica's API counts from the next ledger on the one that reads the source", async () => {
  const sandbox = await testSandbox();
  const receiver = await testReceiver();
  const config = { store: await postgresLocation(), sinks: { hook: { type: "webhook", url: receiver.url } } };
  const reader = await testApi(sandbox, config);
  await payEach(sandbox, 1);
  await reader.caughtUp();
  const other = await testApi(sandbox, config);
  const monitor = { id: "payments", network: "local", select: { operations: ["payment"] }, notify: ["hook"] };
  const amounts = () => receiver.accepted().map(({ json }) => Number(json.data.occurrence.args.amount));

  expect((await other.post("/v1/monitors", monitor)).status).toBe(201);
  await payEach(sandbox, 2);
  await eventually(amounts).toEqual([2]);
  expect(await reader.items("/v1/monitors")).toMatchObject([{ id: "payments" }]);

  expect((await other.put("/v1/monitors/payments", { ...monitor, where: "args.amount > 3" })).status).toBe(200);
  await payEach(sandbox, 3, 4);
  await eventually(amounts).toEqual([2, 4]);

  expect((await other.delete("/v1/monitors/payments")).status).toBe(204);
  await payEach(sandbox, 5);
  await reader.caughtUp();
  expect(await reader.items("/v1/monitors")).toEqual([]);
  expect(await rows(reader.daemon.context.database, "select count(*) from messages")).toEqual([{ count: 2 }]);
});

test("an installation that is moved from SQLite goes on where it stopped", async () => {
  const { sandbox, config, env, ping, allAnswered } = await pingStage(join(tempDir(), "store.db"));
  const before = await testDaemon(sandbox, config, { env });
  await ping();
  await allAnswered();
  await before.stop();
  await ping();
  const store = await postgresLocation();
  expect(await copyStore(config.store, store)).toEqual({ live: false });
  await testDaemon(sandbox, { ...config, store }, { env });
  await ping();
  await allAnswered();
});
