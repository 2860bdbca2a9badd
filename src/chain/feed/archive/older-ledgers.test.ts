import { describe, expect, test } from "vitest";
import { read, traffic } from "../../../../test/support/following.js";
import { START_TIME } from "../../../../test/support/sandbox.js";
import { EVERYTHING, testNetwork } from "../../../../test/support/sources.js";
import { firstLedgerAtOrAfter } from "../../ledger/search.js";
import { RpcHistory } from "../rpc-history.js";

const RESUMING = { needs: EVERYTHING, resuming: true, onGap: "continue" };

/** Twelve ledgers with an event each, of which the node advertises the last three. */
async function trimmed(faults = {}, options = {}) {
  const network = await testNetwork(options);
  const sent = [];
  for (let n = 0; n < 12; n++) sent.push(...(await traffic(network, [1])));
  network.sandbox.node.faults = { retention: 3, ...faults };
  return { ...network, sent, all: sent.toSorted((a, b) => (a < b ? -1 : 1)) };
}

/** A finite read gives up sooner than a failing endpoint's time to come back runs out. */
async function readInTheEnd(network) {
  const client = network.connect();
  let got;
  const succeeds = async () => (got = await read(network, { ...RESUMING, client }).catch(() => undefined));
  await network.clock.until(succeeds, 900_000);
  return got;
}

describe("an archive node", () => {
  test.each([false, true])("serves a start below the range that it advertises (resuming: %s)", async (resuming) => {
    const network = await trimmed({ datastore: {} });
    expect(await read(network, { needs: EVERYTHING, resuming })).toMatchObject({
      events: network.all,
      transactions: network.all,
      gaps: [],
    });
  });

  test("leaves gaps only where its datastore has nothing", async () => {
    const network = await trimmed();
    const { first, sent } = network;
    network.sandbox.node.faults.datastore = { from: first + 2, missing: [first + 5] };
    expect(await read(network, RESUMING)).toMatchObject({
      gaps: [
        { from: first, to: first + 1 },
        { from: first + 5, to: first + 5 },
      ],
      events: [...sent.slice(2, 5), ...sent.slice(6)].sort((a, b) => (a < b ? -1 : 1)),
    });
    await expect(read(network, { needs: EVERYTHING })).rejects.toMatchObject({ code: "start_out_of_range" });
  });

  test("is waited for when it is the spare and briefly down", async () => {
    const network = await trimmed();
    const back = network.clock.now() + 3_000;
    const spare = await network.sandbox.addNode({
      retention: 2,
      datastore: {},
      onRequest: ({ method }) => ({ down: method === "getLedgers" && network.clock.now() < back }),
    });
    const client = network.connect([network.sandbox.node, spare]);
    expect(await read(network, { ...RESUMING, client })).toMatchObject({ events: network.all, gaps: [] });
  });

  test("whose datastore goes away is waited for, and nothing is skipped", async () => {
    const network = await trimmed({ datastore: {} });
    const client = network.connect();
    await read(network, { ...RESUMING, client });
    const error = { code: -32603, message: "error fetching ledgers from datastore: maximum retries exceeded" };
    const back = network.clock.now() + 300_000;
    network.sandbox.node.faults.onRequest = ({ method }) =>
      method === "getLedgers" && network.clock.now() < back ? { error } : undefined;
    let got;
    const succeeds = async () => (got = await read(network, { ...RESUMING, client }).catch(() => undefined));
    await network.clock.until(succeeds, 600_000);
    expect(got).toMatchObject({ events: network.all, gaps: [] });
  });

  const noSuchHost = "error fetching ledgers from datastore: dial tcp: lookup bucket.test: no such host";
  test.each([
    ["cannot look up its datastore", 120_000, { error: { code: -32603, message: noSuchHost } }],
    ["is behind a gateway that answers 404", 3_000, { httpError: 404 }],
    ["times out", 300_000, { error: { code: -32001, message: "request exceeded processing limit threshold" } }],
  ])("that %s when it is first asked loses nothing", async (_, forMs, fault) => {
    const network = await trimmed({ datastore: {} });
    const back = network.clock.now() + forMs;
    network.sandbox.node.faults.onRequest = ({ method }) =>
      method === "getLedgers" && network.clock.now() < back ? fault : undefined;
    expect(await readInTheEnd(network)).toMatchObject({ events: network.all, gaps: [] });
  });

  test("is found among ordinary nodes behind a balancer", async () => {
    let asked = 0;
    const onRequest = ({ method }) => (method === "getLedgers" && ++asked % 4 === 0 ? { datastore: {} } : undefined);
    const network = await trimmed({ onRequest });
    expect(await read(network, RESUMING)).toMatchObject({ events: network.all, gaps: [] });
  });

  test("whose quota runs out for every method is not taken to have lost its ledgers", async () => {
    const network = await trimmed({ datastore: {} });
    let back;
    network.sandbox.node.faults.onRequest = ({ method }) => {
      if (method === "getLedgers") back ??= network.clock.now() + 120_000;
      return { quotaSpent: network.clock.now() < back };
    };
    expect(await readInTheEnd(network)).toMatchObject({ events: network.all, gaps: [] });
  });

  test("fills in what an archive lacks", async () => {
    const network = await trimmed({ datastore: {} });
    const archive = network.archive(network.first + 2, network.first + 4);
    expect(await read(network, { needs: EVERYTHING, archive })).toMatchObject({ events: network.all, gaps: [] });
  });

  test("serves old transactions, and searches by time as far back as its datastore goes", async () => {
    const network = await trimmed();
    const { first, sandbox, sent } = network;
    sandbox.node.faults.datastore = { from: first + 1 };
    const history = new RpcHistory(network.connect());
    const hashes = [];
    for await (const { transactions } of history.transactions({ from: first + 1, to: first + 11 }))
      hashes.push(...transactions.map(({ hash }) => hash));
    expect(hashes).toEqual(sent.slice(1));
    expect((await history.bounds()).oldest.sequence).toBe(first + 1);
    const closeTime = sandbox.latest.closeTime - 8 * 5;
    expect(await firstLedgerAtOrAfter(history, closeTime * 1000 - 1)).toEqual({ sequence: first + 3, closeTime });
  });
});

describe("any other node", () => {
  test.each([
    ["hides getLedgers", { error: { code: -32601, message: "method not found" } }],
    ["forbids getLedgers", { httpError: 403 }],
    ["blocks getLedgers in words", { error: { code: -32000, message: "This method is not allowed on your plan" } }],
    ["calls an old ledger a bad parameter", { error: { code: -32602, message: "invalid parameters" } }],
    ["wants a plan for getLedgers", { error: { code: -32000, message: "getLedgers requires a paid plan" } }],
    ["refuses getLedgers under HTTP 400", { errorStatus: 400, error: { code: -32000, message: "No" } }],
    ["charges for getLedgers", { httpError: 402 }],
    ["has no quota for getLedgers", { quotaSpent: true }],
  ])("that %s gives a gap within seconds", async (_, fault) => {
    const network = await trimmed({ onRequest: ({ method }) => (method === "getLedgers" ? fault : undefined) });
    expect(await read(network, RESUMING)).toMatchObject({
      gaps: [{ from: network.first, to: network.first + 8 }],
      troubles: [],
    });
  });

  test.each([500, 429, 504])("whose getLedgers keeps answering HTTP %i gives a gap in the end", async (status) => {
    const network = await trimmed({ onRequest: ({ method }) => ({ httpError: method === "getLedgers" ? status : 0 }) });
    expect((await readInTheEnd(network)).gaps).toEqual([{ from: network.first, to: network.first + 8 }]);
  });

  test.each([400, 404, 500])("whose range error comes under HTTP %i gives a gap", async (errorStatus) => {
    const network = await trimmed({ errorStatus });
    expect(await read(network, RESUMING)).toMatchObject({
      gaps: [{ from: network.first, to: network.first + 8 }],
      troubles: [],
    });
  });
});

describe("an archive from before a reset", () => {
  const DAY = 86_400;

  test.each([
    ["overlaps the node's ledgers", 11, 0, "has the hash"],
    ["ends just before them", 8, 0, "has the hash"],
    ["ends long before them", 3, 90 * DAY, "close times"],
  ])("is refused when it %s", async (_, last, age, evidence) => {
    const old = await trimmed({}, { startTime: START_TIME - age });
    const network = await trimmed();
    const archive = old.archive(old.first, old.first + last);
    const refusal = { code: "wrong_network", message: expect.stringContaining(evidence) };
    await expect(read(network, { ...RESUMING, archive })).rejects.toMatchObject(refusal);
    const history = () => new RpcHistory(network.connect(), { archive });
    const span = { from: network.first, to: network.first };
    await expect(history().bounds()).rejects.toMatchObject(refusal);
    await expect(history().stamp(network.first)).rejects.toMatchObject(refusal);
    await expect(history().transactions(span)[Symbol.asyncIterator]().next()).rejects.toMatchObject(refusal);
  });

  test("is told by its close times where the node gives no hashes", async () => {
    const old = await trimmed({}, { startTime: START_TIME - 60 });
    const network = await trimmed({ onRequest: ({ method }) => ({ httpError: method === "getLedgers" ? 404 : 0 }) });
    const stale = old.archive(old.first, old.first + 11);
    await expect(read(network, { ...RESUMING, archive: stale })).rejects.toMatchObject({ code: "wrong_network" });
    const archive = network.archive(network.first, network.first + 11);
    expect((await read(network, { ...RESUMING, archive })).events).toEqual(network.all);
  });
});
