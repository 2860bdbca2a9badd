import { xdr } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { paramsOf, read, traffic } from "../../../test/support/following.js";
import { EVERYTHING, NOTHING, sequences, TRANSACTIONS, testNetwork } from "../../../test/support/sources.js";
import { emitter } from "../../sandbox/index.js";
import { followLedgers } from "./follow-ledgers.js";

/** An operator's lower page limit, which also makes small tests span many pages. */
const pagesOf =
  (most) =>
  ({ params }) =>
    params?.pagination?.limit > most
      ? { error: { code: -32600, message: `limit must not exceed ${most}` } }
      : undefined;

describe("paging", () => {
  test("an event after 10,000 empty ledgers arrives, in chunks of at most 10,000", async () => {
    const network = await testNetwork({ declinesLedgers: true });
    await network.sandbox.closeLedgers(10_001);
    const sent = await network.ping();
    const { events, batches } = await read(network, { needs: network.pings });
    expect(events).toEqual(sent);
    expect(batches.map(({ from, through }) => through - from + 1)).toEqual([10_000, 2]);
    expect(network.sandbox.node.count("getTransactions") + network.sandbox.node.count("getLedgers")).toBe(0);
    const chunks = (await read(network, { needs: TRANSACTIONS, from: network.first + 9_000 })).batches;
    expect(chunks.map(({ from, through }) => through - from + 1)).toEqual([512, 490]);
  });

  test("nothing past the end arrives, though pages after a cursor run past it", async () => {
    const network = await testNetwork({ declinesLedgers: true });
    const sent = await traffic(network, [2, 2]);
    const to = network.sandbox.latest.sequence;
    await traffic(network, [3]);
    network.sandbox.node.faults.onRequest = pagesOf(3);
    expect(await read(network, { needs: { ...network.pings, transactions: true }, to })).toMatchObject({
      events: sent,
      transactions: sent,
    });
    expect(paramsOf(network.sandbox.node, "getEvents").at(-1).pagination.cursor).toBeDefined();
  });

  test("a batch ends where both events and transactions have got to, and holds whole ledgers", async () => {
    const network = await testNetwork({ declinesLedgers: true });
    const counts = [3, 1, 0, 4, 2];
    await traffic(network, counts);
    network.sandbox.node.faults.onRequest = (request) => pagesOf(request.method === "getEvents" ? 7 : 1)(request);
    const { slices, batches } = await read(network, { needs: { ...network.pings, transactions: true } });
    expect(slices.map(({ events, transactions }) => [events.length, transactions.length])).toEqual(
      counts.filter(Boolean).map((n) => [n, n]),
    );
    expect(batches.length).toBeGreaterThan(2);
  });

  test("a page that ends on the tip's last transaction does not bring that ledger again", async () => {
    const network = await testNetwork({ declinesLedgers: true });
    const sent = await network.ping(3);
    network.sandbox.node.faults.onRequest = pagesOf(3);
    const reading = read(network, { needs: TRANSACTIONS, to: network.first + 1 });
    await network.clock.until(() =>
      paramsOf(network.sandbox.node, "getTransactions").some(({ pagination }) => pagination.cursor),
    );
    sent.push(...(await network.ping(2)));
    expect((await reading).transactions).toEqual(sent.sort());
  });

  test("a lagging node behind a balancer, with its cursor of 0, causes no gap and no repeat", async () => {
    const network = await testNetwork({ declinesLedgers: true });
    const sent = await traffic(network, [2, 4, 3, 1, 4]);
    let requests = 0;
    network.sandbox.node.faults.onRequest = (request) => pagesOf(3)(request) ?? { lag: requests++ % 2 ? 3 : 0 };
    expect(await read(network, { needs: EVERYTHING })).toMatchObject({ events: sent, transactions: sent, gaps: [] });
  });

  test("more than 25 contracts take more requests, and an event that two of them return comes once", async () => {
    const network = await testNetwork();
    const others = sequences(1, 29).map(() => network.sandbox.deploy(emitter));
    const far = await network.sandbox.emit(others[28], [xdr.ScVal.scvSymbol("pong")], xdr.ScVal.scvVoid());
    const sent = [far, ...(await network.ping())];
    const needs = { ...NOTHING, events: [{ contractIds: [network.contract, ...others] }, { names: ["ping"] }] };
    const { slices } = await read(network, { needs });
    expect(slices[0].events.map(({ txHash }) => txHash).sort()).toEqual(sent.sort());
    expect(network.sandbox.node.count("getEvents")).toBe(3);
  });

  test("a name selects events with any number of topics, as a Symbol or a String, and the upgrade event too", async () => {
    const network = await testNetwork();
    const { sandbox, contract } = network;
    const emit = (name, more) =>
      sandbox.emit(contract, [name, ...sequences(1, more).map((n) => xdr.ScVal.scvU32(n))], xdr.ScVal.scvVoid());
    const sent = [await emit(xdr.ScVal.scvString("transfer"), 2)];
    for (const more of [0, 2, 3, 5]) sent.push(await emit(xdr.ScVal.scvSymbol("transfer"), more));
    await network.ping();
    sent.push(await sandbox.upgrade(contract, emitter));
    await sandbox.closeLedger();
    const needs = { ...NOTHING, events: [{ names: ["transfer", "executable_update"] }] };
    expect((await read(network, { needs })).events).toEqual(sent.sort());
  });

  test("with nothing selected the cursor follows the tip, and no ledger is fetched", async () => {
    const network = await testNetwork();
    await traffic(network, [1, 1]);
    expect((await read(network, { needs: NOTHING })).slices).toEqual([]);
    expect(new Set(network.sandbox.node.requests.map(({ method }) => method))).toEqual(
      new Set(["getNetwork", "getHealth"]),
    );
  });

  test("a batch is fetched again if the needs changed on the way", async () => {
    const network = await testNetwork();
    const sent = await network.ping(2);
    let needs = network.pings;
    network.sandbox.node.faults.onRequest = ({ method }) => {
      if (method === "getEvents") needs = EVERYTHING;
    };
    expect(await read(network, { needs: () => needs })).toMatchObject({ events: sent.sort(), transactions: sent });
  });
});

describe("transactions", () => {
  const methodsOf = ({ sandbox }) =>
    sandbox.node.requests.map(({ method }) => method).filter((name) => /s$/.test(name));

  test.each([TRANSACTIONS, EVERYTHING])("come from whole ledgers, with nothing else fetched: %j", async (needs) => {
    const network = await testNetwork();
    const sent = await traffic(network, [2, 0, 1]);
    expect(await read(network, { needs })).toMatchObject({ events: sent, transactions: sent });
    expect(methodsOf(network)).toEqual(["getLedgers"]);
  });

  test.each([
    ["is limited", { rateLimit: {} }],
    ["fails", { httpError: 500 }],
    ["times out", { slow: { pageOver: 0 } }],
  ])("are read one by one while getLedgers %s, and whole again later", async (_what, fault) => {
    const network = await testNetwork();
    const sent = await traffic(network, [2, 1]);
    const { sandbox } = network;
    sandbox.node.faults.onRequest = ({ method }) => (method === "getLedgers" ? fault : undefined);
    const reading = read(network, { needs: EVERYTHING, to: network.first + 70 });
    await network.clock.until(
      () => sandbox.node.count("getTransactions") > 0 && methodsOf(network).includes("getEvents"),
    );
    sandbox.node.faults = {};
    await sandbox.closeLedgers(65);
    await network.clock.sleep(5_000);
    await sandbox.closeLedgers(4);
    expect(await reading).toMatchObject({ transactions: sent, troubles: [] });
    expect(methodsOf(network).at(-1)).toBe("getLedgers");
  });
});

describe.each([false, true])("unreliable nodes (getLedgers declined: %s)", (declinesLedgers) => {
  test.each([
    ["lags", () => ({ lag: 2 })],
    ["has stalled", (first) => ({ stalledAt: first })],
    ["is down", () => ({ down: true })],
    ["keeps little history", () => ({ retention: 2 })],
    ["scrambles its pages", () => ({ inconsistentPage: true })],
    ["leaves out classic events", () => ({ classicEvents: false })],
  ])("nothing is lost or repeated when the first endpoint %s", async (_, faults) => {
    const network = await testNetwork({ declinesLedgers });
    const sent = await traffic(network, [3, 0, 2, 1, 2]);
    const client = network.connect([await network.sandbox.addNode(faults(network.first)), network.sandbox.node]);
    const got = await read(network, { client, needs: EVERYTHING });
    expect(got).toMatchObject({ events: sent, transactions: sent, gaps: [] });
    const busy = got.slices.filter(({ transactions }) => transactions.length > 0);
    expect(busy.map(({ events }) => events.filter(({ txStatus }) => !txStatus).length >= 1)).toEqual([
      true,
      true,
      true,
      true,
    ]);
  });

  test.each([[[3, 0, 2, 4]], [[0, 0]]])("under constant 429s nothing is lost of %j", async (counts) => {
    const network = await testNetwork({ declinesLedgers });
    const sent = await traffic(network, counts);
    let allowedAt = network.clock.now() + 30_000;
    network.sandbox.node.faults.onRequest = (request) => {
      if (network.clock.now() < allowedAt) return { rateLimit: {} };
      allowedAt = network.clock.now() + 20_000;
      return pagesOf(3)(request);
    };
    const got = await read(network, { needs: EVERYTHING });
    expect(got).toMatchObject({ events: sent, transactions: sent });
    expect(got.troubles).toContain("rpc_rate_limited");
  });
});

describe("unreliable nodes", () => {
  test.each(["getEvents", "getTransactions"])(
    "an inconsistent page of %s is reported, and read again",
    async (method) => {
      const network = await testNetwork({ declinesLedgers: true });
      const sent = await traffic(network, [3, 1]);
      network.sandbox.node.failNext({ inconsistentPage: true }, { method });
      const got = await read(network, { needs: { ...network.pings, transactions: true } });
      expect(got).toMatchObject({ events: sent, transactions: sent, troubles: ["rpc_inconsistent", undefined] });
    },
  );

  test("a scan that is too wide for the node is narrowed", async () => {
    const network = await testNetwork();
    await network.sandbox.closeLedgers(60);
    const sent = await network.ping();
    const error = { code: -32001, message: "[-32001] request exceeded processing limit threshold" };
    network.sandbox.node.faults.onRequest = ({ params }) =>
      params?.endLedger - params?.startLedger > 10 ? { error } : undefined;
    expect((await read(network, { needs: network.pings })).events).toEqual(sent);
  });

  test("a node without classic events serves contracts' own events by getEvents, and asset events by whole ledgers", async () => {
    const network = await testNetwork();
    const sent = await network.ping();
    network.sandbox.node.faults.classicEvents = false;
    const client = network.connect();
    expect((await read(network, { client, needs: network.pings })).events).toEqual(sent);
    expect(network.sandbox.node.count("getLedgers")).toBe(0);
    const needs = { ...EVERYTHING, transactions: false };
    expect(await read(network, { client, needs })).toMatchObject({ events: sent, transactions: sent });
    expect(network.sandbox.node.count("getLedgers")).toBe(1);
    expect(client.endpoints()[0].classicEvents).toBe(false);
  });

  test("a node that has fallen silent still serves the ledgers it has", async () => {
    const network = await testNetwork();
    const sent = await network.ping();
    await network.sandbox.closeLedgers(10);
    network.sandbox.node.faults.stalledAt = network.first;
    expect((await read(network, { needs: network.pings, to: network.first })).events).toEqual(sent);
  });

  test("an endpoint that never answers is an error, not a wait", async () => {
    const network = await testNetwork();
    network.sandbox.node.faults.down = true;
    const batches = followLedgers({ client: network.connect(), needs: NOTHING, clock: network.clock });
    await expect(batches.next()).rejects.toThrow('endpoint "a": the connection failed (ECONNRESET)');
  });
});

describe("history that the nodes have dropped", () => {
  /** Six ledgers, of which the node keeps three. */
  async function trimmed() {
    const network = await testNetwork();
    const dropped = await traffic(network, [1, 1, 1]);
    const kept = await traffic(network, [1, 1, 1]);
    network.sandbox.node.faults.retention = 3;
    return { ...network, dropped, kept };
  }

  test("a start outside it is refused, with the nodes' range", async () => {
    const network = await trimmed();
    const range = `the endpoints hold ledgers ${network.first + 3} to ${network.first + 5}`;
    await expect(read(network, { needs: EVERYTHING })).rejects.toThrow(
      `Cannot start at ledger ${network.first}: ${range}`,
    );
    await expect(read(network, { needs: EVERYTHING, from: 9_000, to: 9_001 })).rejects.toThrow(range);
  });

  test.each([
    ["events", (network) => network.pings],
    ["transactions", () => TRANSACTIONS],
  ])("a stored cursor outside it gives one gap, and then the %s of every retained ledger", async (kind, needs) => {
    const network = await trimmed();
    const got = await read(network, { needs: needs(network), resuming: true, onGap: "continue" });
    expect(got).toMatchObject({ gaps: [{ from: network.first, to: network.first + 2 }], [kind]: network.kept });
  });

  test("an edge that moves with every request is overtaken", async () => {
    const network = await testNetwork();
    await network.sandbox.closeLedgers(80);
    const sent = await network.ping();
    let retention = 78;
    network.sandbox.node.faults.onRequest = () => ({ retention: retention-- });
    expect((await read(network, { needs: network.pings, resuming: true, onGap: "continue" })).events).toEqual(sent);
  });

  test("under halt it is an error", async () => {
    await expect(read(await trimmed(), { needs: EVERYTHING, resuming: true, onGap: "halt" })).rejects.toMatchObject({
      code: "history_gap",
    });
  });

  test("an archive fills it, and leaves a gap only where it has nothing either", async () => {
    const network = await trimmed();
    const { first, dropped, kept } = network;
    const all = [...dropped, ...kept].sort((a, b) => (a < b ? -1 : 1));
    const whole = network.archive(first, first + 5);
    expect(await read(network, { needs: EVERYTHING, archive: whole })).toMatchObject({
      events: all,
      transactions: all,
      gaps: [],
    });
    const part = {
      needs: EVERYTHING,
      archive: network.archive(first + 1, first + 1),
      resuming: true,
      onGap: "continue",
    };
    expect((await read(network, part)).gaps).toEqual(
      [first, first + 2].map((ledger) => ({ from: ledger, to: ledger })),
    );
  });

  test("another network's archive is refused", async () => {
    const network = await trimmed();
    const archive = network.archive(network.first, network.first + 5, "Elsewhere");
    await expect(read(network, { needs: EVERYTHING, archive, resuming: true })).rejects.toMatchObject({
      code: "wrong_network",
    });
  });
});
