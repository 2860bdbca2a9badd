import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { ThrowawayPostgres } from "../chaos/postgres.js";
import { startCli } from "../support/cli.js";
import { eventually } from "../support/daemon.js";
import { postgresLocation } from "../support/database.js";
import { pingStage, readiness } from "../support/outage.js";
import { tempDir } from "../support/temp-dir.js";

/** Runs a real daemon through an outage, during which two pings close. */
async function survives(store: string, begin: (pid: number) => unknown, end: (pid: number) => unknown) {
  const { config, env, ping, allAnswered, alerted, sent, sandbox } = await pingStage(store);
  const path = join(tempDir(), "sidereal.json");
  writeFileSync(path, JSON.stringify(config));
  const { child, waitFor } = startCli(["run", "--config", path], { env });
  const { url } = JSON.parse((await waitFor(/^.*Sidereal is running.*\n/m))[0]);
  await ping();
  await allAnswered();
  expect(await readiness(url)).toBe(200);

  await begin(child.pid);
  await eventually(() => readiness(url)).toBe(503);
  const sentBefore = sent();
  await ping();
  await ping();
  // Each of these polls takes the daemon's loops round again.
  for (let ledgers = 0; ledgers < 10; ledgers++) {
    const asked = sandbox.node.count("getHealth");
    await sandbox.closeLedger();
    await eventually(() => sandbox.node.count("getHealth")).toBeGreaterThan(asked);
    expect(await readiness(url)).toBe(503);
  }
  expect({ alerted: alerted(), sent: sent() }).toEqual({ alerted: 1, sent: sentBefore });
  expect((await fetch(`${url}/health`)).status).toBe(200);

  await end(child.pid);
  await allAnswered();
  await eventually(() => readiness(url)).toBe(200);
}

test("a daemon waits out a crash of PostgreSQL", async () => {
  const cluster = await ThrowawayPostgres.create();
  onTestFinished(() => cluster.remove());
  await survives(
    cluster.url,
    () => cluster.stop("crash"),
    () => cluster.start(),
  );
});

test("a daemon waits out a database that is read-only, and leaves the connections that stay so", async () => {
  const location = await postgresLocation();
  const name = new URL(location).pathname.slice(1);
  const admin = new pg.Client(process.env.SIDEREAL_TEST_POSTGRES);
  await admin.connect();
  onTestFinished(() => admin.end());
  const readOnly = (value: string) =>
    admin.query(`alter database ${name} set default_transaction_read_only = ${value}`);
  const disconnect = () =>
    admin.query("select pg_terminate_backend(pid) from pg_stat_activity where datname = $1", [name]);
  await survives(
    location,
    () => readOnly("on").then(disconnect),
    () => readOnly("off"),
  );
});

test.runIf(process.platform === "linux")("a daemon waits out a SQLite file that it cannot write to", async () => {
  const limitFiles = (bytes: string) => (pid: number) => execFileSync("prlimit", [`--pid=${pid}`, `--fsize=${bytes}:`]);
  await survives(join(tempDir(), "store.db"), limitFiles("1"), limitFiles("unlimited"));
});
