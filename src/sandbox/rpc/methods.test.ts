import { readFileSync } from "node:fs";
import { Contract, Keypair, xdr } from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import { corpusPath, hasCorpus } from "../../../test/support/corpus.js";
import { counter, START_TIME } from "../../../test/support/sandbox.js";
import { ask, build, sandboxWithClient } from "../../../test/support/sandbox-client.js";
import { emitter } from "../index.js";

const sym = (name) => xdr.ScVal.scvSymbol(name);

/** Ledger 999 is empty, and ledger 1000 has three payments. */
async function threePayments(options = {}) {
  const context = await sandboxWithClient({ startLedger: 999, ...options });
  const { sandbox, bob } = context;
  for (const _ of [1, 2, 3]) await sandbox.pay(sandbox.createAccount(), bob.publicKey(), 1n);
  await sandbox.closeLedger();
  return {
    ...context,
    rpc: async (method, params) => ask(sandbox.node, method, params).then((a) => a.result ?? a.error),
  };
}

describe("getEvents", () => {
  it("pages by event id, and marks the end of the last ledger scanned", async () => {
    const { rpc } = await threePayments();
    const full = await rpc("getEvents", { startLedger: 999, pagination: { limit: 4 } });
    expect(full.events.map(({ id }) => id)).toEqual([
      "0000004294967296000-0000000000",
      "0000004294967296000-0000000001",
      "0000004294967296000-0000000002",
      "0000004294967300096-0000000000",
    ]);
    expect(full.events[0].ledgerClosedAt).toBe("2026-01-01T00:00:05Z");
    const rest = await rpc("getEvents", { pagination: { cursor: full.cursor } });
    expect(rest.events.map(({ transactionIndex }) => transactionIndex)).toEqual([2, 3]);
    expect(rest.cursor).toBe("0000004299262263295-4294967295");
    expect(await rpc("getEvents", { pagination: { cursor: rest.cursor } })).toMatchObject({
      events: [],
      cursor: rest.cursor,
    });
    expect((await rpc("getEvents", { startLedger: 999, endLedger: 1000 })).events).toEqual([]);
  });

  it("scans 10,000 ledgers a request", async () => {
    const { sandbox } = await sandboxWithClient();
    await sandbox.closeLedgers(9999);
    await sandbox.confirm(await sandbox.emit(sandbox.deploy(emitter), [], sym("late")));
    const { result: first } = await ask(sandbox.node, "getEvents", { startLedger: 1000 });
    expect([first.events, BigInt(first.cursor.split("-")[0]) >> 32n]).toEqual([[], 10_999n]);
    const { result: second } = await ask(sandbox.node, "getEvents", { pagination: { cursor: first.cursor } });
    expect(second.events.map(({ topic }) => topic?.length)).toEqual([2, undefined, 2]);
  });

  it("matches topics by count, unless the pattern is open", async () => {
    const { sandbox, server } = await sandboxWithClient();
    const id = sandbox.deploy(emitter);
    const topics = [[sym("a")], [sym("a"), sym("b")], [xdr.ScVal.scvString("a")], ["a", "b", "c", "d", "e"].map(sym)];
    await Promise.all(topics.map((each, index) => sandbox.emit(id, each, xdr.ScVal.scvU32(index))));
    await sandbox.closeLedger();
    const a = sym("a").toXdr("base64");
    const found = async (...patterns) => {
      const { events } = await server.getEvents({
        startLedger: 1000,
        filters: [{ contractIds: [id], topics: patterns }],
      });
      return events.map(({ value }) => value.u32);
    };
    expect(await found([a])).toEqual([0]);
    expect(await found([a, "*"], ["*"])).toEqual([0, 1, 2]);
    expect(await found([a, "**"], [a])).toEqual([0, 1, 3]);
    expect(await found(["*", "*", "*", "*", "**"])).toEqual([3]);
  });
});

it("reproduces both getTransactions cursor bugs, unless told not to", async () => {
  const { sandbox, rpc } = await threePayments();
  const page = (cursor, limit?) => rpc("getTransactions", { pagination: { cursor, limit } });
  const first = await rpc("getTransactions", [999, { limit: 2 }]);
  const last = await page(first.cursor);
  expect([last.transactions.map((tx) => tx.applicationOrder), last.cursor]).toEqual([[3], "4294967308289"]);
  expect((await page(last.cursor)).cursor).toBe("4294967296001");
  sandbox.node.faults.lag = 1;
  expect((await page(last.cursor)).cursor).toBe("0");
  sandbox.node.faults.cursorBugs = false;
  expect((await page(last.cursor)).cursor).toBe(last.cursor);
});

it("gives stellar-rpc's errors", async () => {
  const { sandbox, rpc } = await threePayments({ retention: 2 });
  await sandbox.closeLedger();
  const range = "must be between the oldest ledger: 1000 and the latest ledger: 1001 for this rpc instance";
  const filtered = (filter) => ({ startLedger: 1000, filters: [{}, filter] });
  const ttl = xdr.LedgerKey.ttl(new xdr.LedgerKeyTtl({ keyHash: new Uint8Array(32) })).toXdr("base64");
  for (const [method, params, code, message] of [
    ["getEvents", { startLedger: 999 }, -32600, "startLedger must be within the ledger range: 1000 - 1001"],
    ["getEvents", {}, -32602, "startLedger must be positive"],
    ["getEvents", { startLedger: "1000" }, -32602, "invalid parameters"],
    ["getEvents", { pagination: { cursor: "" } }, -32602, "invalid parameters"],
    [
      "getEvents",
      { endLedger: 5, pagination: { cursor: "1-1" } },
      -32602,
      "ledger ranges and cursor cannot both be set",
    ],
    ["getEvents", { startLedger: 1000, pagination: { limit: 10_001 } }, -32602, "limit must not exceed 10000"],
    ["getEvents", { startLedger: 1000, filters: Array(6).fill({}) }, -32602, "maximum 5 filters per request"],
    ["getEvents", filtered({ contractIds: ["C"] }), -32602, "filter 2 invalid: contract ID 1 invalid"],
    [
      "getEvents",
      filtered({ topics: [[]] }),
      -32602,
      "filter 2 invalid: topic 1 invalid: topic must have at least 1 segment",
    ],
    ["getTransactions", { startLedger: 1002 }, -32600, `start ledger (1002) ${range}`],
    ["getTransactions", { pagination: { cursor: "0" } }, -32602, "database does not contain metadata for ledger: 0"],
    ["getLedgers", { startLedger: 1000, pagination: { limit: 201 } }, -32600, "limit must not exceed 200"],
    ["getLedgers", { pagination: { cursor: "1001" } }, -32602, `cursor ('1001') ${range}`],
    ["getTransaction", { hash: "ab" }, -32602, "unexpected hash length (2)"],
    ["getLedgerEntries", { keys: Array(201).fill("") }, -32602, "key count (201) exceeds maximum supported (200)"],
    ["getLedgerEntries", { keys: ["x"] }, -32602, "cannot unmarshal key value x at index 0"],
    ["getLedgerEntries", { keys: [ttl] }, -32602, "ledger ttl entries cannot be queried directly"],
    ["sendTransaction", { transaction: "AAAA" }, -32602, "invalid_xdr"],
    ["constructor", undefined, -32601, "method not found"],
  ]) {
    expect(await rpc(method, params)).toMatchObject({ code, message });
  }
  expect(await rpc("simulateTransaction", { transaction: "" })).toEqual({
    error: "Could not unmarshal transaction",
    latestLedger: 0,
  });
});

it("answers the SDK's status calls", async () => {
  const { sandbox, server } = await threePayments();
  expect(await server.getHealth()).toMatchObject({
    status: "healthy",
    oldestLedger: 999,
    ledgerRetentionWindow: 120_960,
  });
  expect(await server.getLatestLedger()).toMatchObject({ id: sandbox.latest.hash, closeTime: String(START_TIME + 5) });
  expect((await server.getLedgers({ startLedger: 999 })).ledgers.map(({ sequence }) => sequence)).toEqual([999, 1000]);
  expect((await server.getTransactions({ startLedger: 999 })).transactions).toHaveLength(3);
  expect((await server.getFeeStats()).inclusionFee).toMatchObject({
    mode: "100",
    transactionCount: "3",
    ledgerCount: 2,
  });
  await expect(server.getAccount(Keypair.random().publicKey())).rejects.toThrow("not found");
});

describe.skipIf(!hasCorpus)("beside the answers of real nodes", () => {
  /** The JSON type at every path of a value, with the items of an array taken together. */
  const shape = (value, path = "") =>
    typeof value === "object" && value !== null
      ? Object.entries(value).flatMap(([key, item]) => shape(item, `${path}.${Array.isArray(value) ? "[]" : key}`))
      : [`${path}: ${typeof value}`];

  it("has every field, with the same JSON type", async () => {
    const { sandbox, alice, payment, call, rpc } = await threePayments();
    const id = sandbox.deploy(counter);
    const { hash } = await sandbox.confirm(await sandbox.invoke(alice, id, "bump", ["w"]));
    const transaction = (options) => ({ transaction: build(sandbox, alice, [payment()], options).toXdr() });
    for (const [file, params] of Object.entries({
      "getHealth-current-node-health": undefined,
      "getNetwork-testnet-network-configuration": undefined,
      "getVersionInfo-version-information-of-rpc": undefined,
      "getLatestLedger-p27": undefined,
      "getFeeStats-statistics-about-charged-transaction-fees": undefined,
      "getEvents-native-xlm-transfer-events": { startLedger: 1000 },
      "getLedgers-successful-getledgers-request": { startLedger: 1000 },
      "getTransactions-successful-gettransactions-request": { startLedger: 1000 },
      "getTransaction-successful-transaction": { hash },
      "getTransaction-not-found-transaction": { hash: "0".repeat(64) },
      "getLedgerEntries-retrieve-a-token-s-balance-entry-for-contract": {
        keys: [new Contract(id).getFootprint().toXdr("base64")],
      },
      "simulateTransaction-successful-transaction-simulation": { transaction: call(id, "tick").toXdr() },
      "sendTransaction-error-transaction": transaction({ fee: "1" }),
      "sendTransaction-pending-transaction": transaction({}),
    })) {
      const { method, result } = JSON.parse(readFileSync(corpusPath("rpc", "docs", `${file}.json`), "utf8"));
      const ours = shape(await rpc(method, params));
      // Simulations no longer have a cost.
      const missing = shape(result).filter((field) => !ours.includes(field) && !field.startsWith(".cost."));
      expect.soft([...new Set(missing)], file).toEqual([]);
    }
  });
});
