import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Account, Keypair, MuxedAccount } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { LiveLists } from "../../src/app/engine/lists/live-lists.js";
import { ListStore } from "../../src/store/watch/list-store.js";
import { refusal, testApi } from "../support/api.js";
import { eventually } from "../support/daemon.js";
import { testReceiver } from "../support/receiver.js";
import { testSandbox } from "../support/sandbox.js";
import { tempDir } from "../support/temp-dir.js";
import { manyAddresses } from "./stage.js";

const select = { payments: true, direction: "in", addresses: { list: "customers" } };
const deposits = { id: "deposits", network: "local", select, notify: ["hook"] };

async function setUp() {
  const sandbox = await testSandbox();
  const receiver = await testReceiver();
  const payer = sandbox.createAccount();
  const [a, b, c] = [0, 1, 2].map(() => sandbox.createAccount().publicKey());
  const pay = async (to, amount) => sandbox.confirm(await sandbox.pay(payer, to, BigInt(amount)));
  const amounts = () =>
    receiver
      .accepted()
      .flatMap(({ json }) => json.data.occurrence?.args.amount ?? [])
      .map(Number);
  return { sandbox, pay, amounts, a, b, c, sinks: { hook: { type: "webhook", url: receiver.url } } };
}

test("an address counts from the next ledger, whichever replica was told of it", async () => {
  const { sandbox, pay, amounts, sinks, a, b } = await setUp();
  const reader = await testApi(sandbox, { sinks, lists: { customers: [a] }, monitors: [deposits] });
  await eventually(() => reader.network.monitors.isReader).toBe(true);
  const standby = await testApi(sandbox, reader.config);
  await pay(b, 1);
  await reader.caughtUp();
  expect((await standby.put(`/v1/lists/customers/${b}`)).body).toEqual({ added: 1, removed: 0, size: 2 });
  await pay(b, 2);
  await pay(a, 3);
  await reader.caughtUp();
  expect((await standby.delete(`/v1/lists/customers/${a}`)).body).toEqual({ added: 0, removed: 1, size: 1 });
  await pay(a, 4);
  await pay(b, 5);
  await eventually(amounts).toEqual([2, 3, 5]);
  await reader.stop();
  await pay(a, 6);
  await pay(b, 7);
  await eventually(() => [...new Set(amounts())]).toEqual([2, 3, 5, 7]);
});

test("a listed M address takes only its own id's payments", async () => {
  const { sandbox, pay, amounts, sinks, a } = await setUp();
  const muxed = (id) => new MuxedAccount(new Account(a, "0"), id).accountId();
  await testApi(sandbox, { sinks, lists: { customers: [muxed("7")] }, monitors: [deposits] });
  await pay(a, 1);
  await pay(muxed("8"), 2);
  await pay(muxed("7"), 3);
  await eventually(amounts).toEqual([3]);
});

test("a list selects the events, calls and operations that its addresses would", async () => {
  const { sandbox, pay, a, b } = await setUp();
  const token = sandbox.deployAsset();
  const monitorsOf = (id, addresses) => [
    { id: `${id}-listed`, network: "local", spec: undefined, select: { addresses: { list: id } } },
    { id: `${id}-inline`, network: "local", select: { addresses } },
  ];
  const lists = { account: [a], contract: [token] };
  const api = await testApi(sandbox, { lists, monitors: Object.entries(lists).flatMap((each) => monitorsOf(...each)) });
  await pay(a, 1);
  await pay(b, 2);
  const sender = sandbox.createAccount();
  await sandbox.call(sender, token, "transfer", [sender.publicKey(), a, 3n]);
  await api.caughtUp();
  const found = async (id) => (await api.items(`/v1/matches?monitor=${id}`)).map(({ data }) => data.occurrence);
  expect(new Set((await found("account-listed")).map(({ kind }) => kind)).size).toBe(3);
  expect(await found("account-listed")).toEqual(await found("account-inline"));
  expect(new Set((await found("contract-listed")).map(({ kind }) => kind)).size).toBe(2);
  expect(await found("contract-listed")).toEqual(await found("contract-inline"));
});

test("the file and the API edit one list, and a restart undoes neither", async () => {
  const { sandbox, a, b, c } = await setUp();
  const d = Keypair.random().publicKey();
  const file = join(tempDir(), "customers.csv");
  const listed = async (api) =>
    (await api.get("/v1/lists/customers/addresses")).text.split("\n").filter(Boolean).sort();
  writeFileSync(file, `address\n${a}\n${b}\n`);
  const first = await testApi(sandbox, { lists: { customers: { file } } });
  expect((await first.post("/v1/lists/customers", { add: [c], remove: [a] })).body).toEqual({
    added: 1,
    removed: 1,
    size: 2,
  });
  await first.stop();
  const second = await testApi(sandbox, first.config);
  expect(await listed(second)).toEqual([b, c].sort());

  writeFileSync(file, `${a}\n${d}\n`);
  await second.reload();
  expect(await listed(second)).toEqual([c, d].sort());
  writeFileSync(file, "");
  await expect(second.reload()).rejects.toThrow("has no addresses");
  expect(await listed(second)).toEqual([c, d].sort());
  expect(await refusal(second.put("/v1/lists/customers", { addresses: [a] }))).toEqual([409, "read_only"]);
  expect(await refusal(second.delete("/v1/lists/customers"))).toEqual([409, "read_only"]);
});

test("a list is made, replaced by a file, asked and deleted through the API", async () => {
  const { sandbox, pay, amounts, sinks, a, b } = await setUp();
  const api = await testApi(sandbox, { sinks });
  const upload = (body) => api.send("PUT", "/v1/lists/customers", { body, headers: { "content-type": "text/csv" } });
  expect((await api.post("/v1/monitors", deposits)).body.error.message).toMatch(/there is no list "customers"/);
  expect(await refusal(api.put(`/v1/lists/customers/${a}`))).toEqual([404, "not_found"]);
  expect((await api.put("/v1/lists/customers", { addresses: [a] })).body).toEqual({
    id: "customers",
    size: 1,
    declared: false,
  });
  expect((await api.post("/v1/monitors", deposits)).status).toBe(201);
  await pay(a, 1);
  await api.caughtUp();

  const many = manyAddresses(30_000);
  const refused = await upload(["address", ...many, "oops", ...many].join("\r\n"));
  expect(refused.body.error.message).toBe("The body, line 30002: it has no address");
  expect((await api.get(`/v1/lists/customers/${a.toLowerCase()}`)).body).toEqual({ list: "customers", address: a });
  expect((await upload(["address", ...many, b].join("\r\n"))).body.size).toBe(30_001);
  expect(await refusal(api.get(`/v1/lists/customers/${a}`))).toEqual([404, "not_found"]);
  await pay(a, 2);
  await pay(b, 3);
  await eventually(amounts).toEqual([1, 3]);

  const partly = await api.post("/v1/lists/customers", { add: [a, "G123"] });
  expect(partly.body.error.message).toMatch(/^add, item 2: /);
  expect(await api.items("/v1/lists")).toEqual([{ id: "customers", size: 30_001, declared: false }]);
  expect(await refusal(api.delete("/v1/lists/customers"))).toEqual([409, "in_use"]);
  await api.delete("/v1/monitors/deposits");
  expect((await api.delete("/v1/lists/customers")).status).toBe(204);
  expect(await new ListStore(api.daemon.context.database).head("customers")).toBeUndefined();
});

test("a list that has had many changes is stored afresh, with the same addresses", async () => {
  const { sandbox, a, b, c } = await setUp();
  const api = await testApi(sandbox, { lists: { customers: [a] } });
  const { database, lists } = api.daemon.context;
  const replica = new LiveLists(database);
  await api.post("/v1/lists/customers", { add: [b, c], remove: [a] });
  await replica.current("customers");
  await api.delete(`/v1/lists/customers/${b}`);
  await database.tables().updateTable("lists").set({ rows: 1e6 }).where("id", "=", "customers").execute();
  await lists.compact();
  expect(await new ListStore(database).head("customers")).toMatchObject({ rows: 1 });
  expect((await replica.current("customers")).size).toBe(1);
  await api.reload();
  expect((await api.get("/v1/lists/customers/addresses")).text).toBe(`${c}\n`);
});

test("a daemon with another key cannot give a list other addresses", async () => {
  const { sandbox, a, b } = await setUp();
  const env = () => ({ env: { SIDEREAL_OPERATOR_SECRET: sandbox.createAccount().secret() } });
  const first = await testApi(sandbox, { lists: { customers: [a] } }, env());
  await expect(testApi(sandbox, { ...first.config, lists: { customers: [b] } }, env())).rejects.toThrow(
    "lists/customers has other settings",
  );
  const other = await testApi(sandbox, { ...first.config, lists: {} }, env());
  expect(await refusal(other.put("/v1/lists/customers", { addresses: [b] }))).toEqual([409, "read_only"]);
  expect((await first.get("/v1/lists/customers/addresses")).text).toBe(`${a}\n`);
});
