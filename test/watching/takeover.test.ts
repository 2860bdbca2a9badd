import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { OutboxHistory } from "../../src/store/notify/outbox-history.js";
import { sourceStore } from "../../src/store/watch/source-store.js";
import { startCli } from "../support/cli.js";
import { eventually, localNetwork } from "../support/daemon.js";
import { storeLocation, testDatabase } from "../support/database.js";
import { tempDir } from "../support/temp-dir.js";
import { payments, stage } from "./stage.js";

test("each kind of alarm is raised once and resolved once, through kill -9 and takeovers", async () => {
  const { sandbox, sinks, payee, pay, alerts, monitor } = await stage();
  const threshold = sandbox.balance(payee) + 100n;
  const monitors = [
    monitor({ id: "silent", select: payments, where: "args.amount == 100", absentFor: "30s" }),
    monitor({ id: "busy", select: payments, where: "args.amount == 1", rate: { count: 2, within: "1h" } }),
    monitor({ id: "low", read: { balance: payee }, when: `result < ${threshold}`, everyLedgers: 1 }),
  ];
  const store = await storeLocation();
  const path = join(tempDir(), "sidereal.json");
  writeFileSync(
    path,
    JSON.stringify({ store, server: false, leaseMs: 1000, networks: localNetwork(sandbox), sinks, monitors }),
  );
  const replicas = [];
  const addReplica = async () => {
    const replica = startCli(["run", "--config", path]);
    replicas.push(replica);
    await replica.waitFor(/Sidereal is running/);
  };
  await Promise.all([addReplica(), addReplica()]);
  const database = await testDatabase({ location: store, readOnly: true });
  const source = () => sourceStore(database).get("local");
  const caughtUp = () => eventually(async () => (await source()).cursor).toBe(sandbox.latest.sequence);
  /** Kills whichever holds the source, at once, and starts another to stand by. */
  const killReader = async () => {
    await eventually(async () => (await source()).lease).toBeDefined();
    const { holder, fence } = (await source()).lease;
    const reader = replicas.find(({ child }) => holder.includes(`:${child.pid}:`));
    reader.child.kill("SIGKILL");
    await eventually(async () => (await source()).lease?.fence).toBeGreaterThan(fence);
    await addReplica();
  };
  const heard = (id) => alerts().flatMap(({ type, data }) => (data.monitor === id ? type : []));
  const allHeard = (types) => eventually(() => monitors.map(({ id }) => heard(id))).toEqual([types, types, types]);

  await pay(1);
  await caughtUp();
  await pay(1);
  await sandbox.closeLedgers(6);
  await killReader();
  await allHeard(["monitor.alarm"]);
  await killReader();
  await sandbox.closeLedgers(3);
  await caughtUp();
  await sandbox.closeLedger({ seconds: 3600 });
  await pay(100);
  await killReader();
  await allHeard(["monitor.alarm", "monitor.resolved"]);
  await killReader();
  await sandbox.closeLedger();
  await caughtUp();
  const stored = (await new OutboxHistory(database).notices({}, { limit: 50 })).items.map(
    ({ stream, type }) => `${stream} ${type}`,
  );
  expect(stored.sort()).toEqual(
    ["busy", "low", "silent"].flatMap((id) => [`${id} monitor.alarm`, `${id} monitor.resolved`]),
  );
}, 180_000);
