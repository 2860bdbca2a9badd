import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { alert } from "../../../../test/support/alerts.js";
import { localNetwork } from "../../../../test/support/daemon.js";
import { folderOf, plainLedger, storeObjects, storeOf } from "../../../../test/support/exports.js";
import { testSandbox } from "../../../../test/support/sandbox.js";
import { tempDir } from "../../../../test/support/temp-dir.js";
import { openDatabase } from "../../../store/database/database.js";
import { formatOf } from "../../../store/database/migrate.js";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import { resolveConfig } from "../../config/resolve-config.js";
import { assertRunnable, inspect } from "./inspect.js";

async function findings(input, directory = tempDir()) {
  const found = [];
  for await (const finding of inspect(await resolveConfig(input, { directory }))) found.push(finding);
  return found;
}

test("neither creates nor migrates the store", async () => {
  const store = join(tempDir(), "store.db");
  expect(await findings({ store })).toMatchObject([{ status: "ok", detail: expect.stringContaining("is new") }]);
  expect(existsSync(store)).toBe(false);

  await (await openDatabase(store, { format: 1 })).close();
  expect(await findings({ store })).toMatchObject([{ status: "warning", detail: expect.stringContaining("format 1") }]);
  const database = await openDatabase(store, { readOnly: true });
  expect(await formatOf(database).finally(() => database.close())).toBe(1);
});

test("tells of alerts that wait for a sink that is gone", async () => {
  const store = join(tempDir(), "store.db");
  const database = await openDatabase(store);
  await new OutboxStore(database).append([{ message: alert(1), sinks: ["old", "log"] }]);
  await database.close();
  expect(await findings({ store, sinks: { log: { type: "stdout" } } })).toMatchObject([
    { status: "ok" },
    { status: "warning", detail: expect.stringContaining("sink old is gone") },
  ]);
});

test("tells a mistake in the config from an outage", async () => {
  const sandbox = await testSandbox();
  const errors = async (input) =>
    (await findings({ networks: localNetwork(sandbox), ...input }))
      .filter(({ status }) => status === "error")
      .map(({ subject, mistake }) => [subject, mistake]);
  const monitor = { id: "m", network: "local", select: { addresses: [sandbox.deployAsset()] }, where: "args.amt > 1" };
  expect(
    await errors({
      store: "nowhere/store.db",
      sinks: { log: { type: "file", path: "nowhere/alerts.jsonl" } },
      networks: localNetwork(sandbox, { archive: folderOf(storeObjects([plainLedger(5)])) }),
      monitors: [monitor],
    }),
  ).toEqual(["store", "sink log", "archive of local", "monitor m"].map((subject) => [subject, true]));
  sandbox.node.faults.httpError = 503;
  expect(await errors({})).toEqual([["network local", false]]);
});

test("says how far back a network can be read, and what is wrong with its archive", async () => {
  const [sandbox, beforeReset] = [await testSandbox(), await testSandbox({ startTime: 1_700_000_000 })];
  const first = sandbox.latest.sequence;
  for (const chain of [sandbox, beforeReset]) await chain.closeLedgers(9);
  const told = async (subject, settings) => {
    const found = await findings({ networks: localNetwork(sandbox, settings) });
    return found.filter((one) => one.subject === subject).map(({ status, detail }) => `${status}: ${detail}`)[0];
  };
  sandbox.node.faults = { retention: 4, datastore: {} };
  expect(await told("network local", { startLedger: first })).toMatch(/^ok: .*which an archive node serves$/);

  sandbox.node.faults = { retention: 4 };
  const ofArchive = (archive) => told("archive of local", { archive });
  expect(await ofArchive(storeOf(sandbox, first, first + 9))).toBe(`ok: ledgers ${first} to ${first + 9}`);
  expect(await ofArchive(storeOf(sandbox, first, first + 9, first + 8))).toBe(
    `warning: ledgers ${first} to ${first + 7}; ledgers ${first + 8} to ${first + 9} cannot be decoded`,
  );
  expect(await ofArchive(storeOf(sandbox, first, first + 2))).toMatch(/^warning: .*shares no ledger/);
  expect(await ofArchive(storeOf(beforeReset, first, first + 9))).toMatch(/^error: The archive holds another chain/);
});

test("warns of an endpoint from which an asset monitor must read whole ledgers", async () => {
  const sandbox = await testSandbox();
  await sandbox.confirm(await sandbox.pay(sandbox.createAccount(), sandbox.createAccount().publicKey(), 1n));
  const [good, blind] = [sandbox, await sandbox.addNode({ classicEvents: false })];
  const told = async (nodes, select) => {
    const networks = localNetwork(sandbox, { rpc: nodes.map(({ url }, index) => ({ name: `n${index}`, url })) });
    const found = await findings({ networks, monitors: [{ id: "m", network: "local", select }] });
    return found.filter(({ status }) => status !== "ok").map(({ status, subject }) => `${status}: ${subject}`);
  };
  expect(await told([blind], { events: ["transfer"] })).toEqual(["warning: endpoint n0"]);
  expect(await told([good, blind], { events: ["transfer"] })).toEqual(["warning: endpoint n1"]);
  expect(await told([blind], { operations: ["payment"] })).toEqual([]);
});

test.each([
  [{ networks: { mainnet: {} } }, "networks.mainnet.rpc: needs an endpoint"],
  [{ networks: { mainnet: { rpc: [{ name: "a", url: "https://rpc.example" }], source: "horizon" } } }, '"horizon"'],
  [{ store: "mysql://host/db" }, "not a mysql:// URL"],
])("%j cannot run, and that shows without a network", async (input, message) => {
  await expect(resolveConfig(input, { directory: tempDir() }).then(assertRunnable)).rejects.toThrow(message);
});
