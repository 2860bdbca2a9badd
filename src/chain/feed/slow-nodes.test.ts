import { expect, test } from "vitest";
import { paramsOf, read, traffic } from "../../../test/support/following.js";
import { EVERYTHING, NOTHING, TRANSACTIONS, testNetwork } from "../../../test/support/sources.js";
import { RpcHistory } from "./rpc-history.js";

const limitsOf = (node, method) => paramsOf(node, method).map(({ pagination }) => pagination.limit);
const BY_NAME = { ...NOTHING, events: [{ names: ["ping"] }] };

test.each(["error", "gateway", "hang"])("a page of transactions that times out (%s) is halved", async (as) => {
  const network = await testNetwork({ declinesLedgers: true });
  const { node } = network.sandbox;
  const sent = await traffic(network, [3, 2]);
  node.faults.slow = { pageOver: 60, as };
  const client = network.connect(undefined, { endpoints: [{ name: "a", url: node.url, timeoutMs: 20 }] });
  expect(await read(network, { client, needs: TRANSACTIONS })).toMatchObject({ transactions: sent, troubles: [] });
  expect(limitsOf(node, "getTransactions")).toEqual([200, 100, 50]);
});

/** The page size of each request, in forty reads of one ledger. */
async function sizesAsked(faultsOf) {
  const network = await testNetwork({ declinesLedgers: true });
  const { node } = network.sandbox;
  await traffic(network, [1]);
  node.faults.onRequest = ({ method }) => (method === "getTransactions" ? faultsOf(node.count(method)) : undefined);
  const client = network.connect();
  for (let reads = 0; reads < 40; reads++) await read(network, { client, needs: TRANSACTIONS });
  return limitsOf(node, "getTransactions");
}

test("timeouts that have nothing to do with size make only one page smaller each", async () => {
  const sizes = await sizesAsked((count) => ({ httpError: count % 4 === 0 ? 504 : 0 }));
  expect(sizes.slice(0, 12)).toEqual([200, 200, 200, 200, 100, 200, 200, 200, 100, 200, 200, 200]);
  expect(Math.min(...sizes)).toBe(100);
});

test("a size that keeps timing out is tried ever more rarely", async () => {
  const sizes = await sizesAsked(() => ({ slow: { pageOver: 100 } }));
  // After 1, 4 and 16 pages.
  expect(sizes.flatMap((size, index) => (size === 200 ? index : []))).toEqual([0, 2, 7, 24]);
});

test("a page of ledgers that times out is halved from the size that was asked for", async () => {
  const { sandbox, connect, first } = await testNetwork();
  await sandbox.closeLedgers(6);
  sandbox.node.faults.slow = { pageOver: 2 };
  const got = [];
  for await (const { sequence } of new RpcHistory(connect()).ledgers({ from: first, to: first + 2 }))
    got.push(sequence);
  expect(got).toEqual([first, first + 1, first + 2]);
  expect(limitsOf(sandbox.node, "getLedgers")).toEqual([3, 1, 2]);
});

test("a spare that can serve the whole page is asked before the page is halved", async () => {
  const network = await testNetwork({ declinesLedgers: true });
  const sent = await traffic(network, [2]);
  const slow = await network.sandbox.addNode({ slow: { pageOver: 1 } });
  const client = network.connect([slow, network.sandbox.node]);
  expect((await read(network, { client, needs: TRANSACTIONS })).transactions).toEqual(sent);
  expect([slow, network.sandbox.node].map((node) => limitsOf(node, "getTransactions"))).toEqual([[200], [200]]);
});

test.each([false, true])(
  "events are found by name where topic filters time out (asset events: %s)",
  async (classicEvents) => {
    const network = await testNetwork();
    const { node } = network.sandbox;
    const sent = await traffic(network, [2, 1]);
    node.faults.slow = { topicsAlone: true };
    const client = network.connect();
    const needs = { ...BY_NAME, classicEvents };
    expect(await read(network, { client, needs })).toMatchObject({ events: sent, troubles: [] });
    expect(node.count("getLedgers")).toBe(0);

    node.requests.length = 0;
    expect((await read(network, { client, needs })).events).toEqual(sent);
    expect(paramsOf(node, "getEvents").flatMap(({ filters = [] }) => filters)).toEqual([{ type: "contract,system" }]);
  },
);

test("a page after a cursor, which has no end ledger, is asked for with one", async () => {
  const network = await testNetwork();
  const { node } = network.sandbox;
  const sent = await traffic(network, [2, 2, 1, 2, 2]);
  const error = { code: -32600, message: "limit must not exceed 3" };
  node.faults.onRequest = ({ params }) => (params?.pagination?.limit > 3 ? { error } : { slow: { scanOver: 100 } });
  expect(await read(network, { needs: network.pings })).toMatchObject({ events: sent, troubles: [] });
  // Each request with a cursor timed out. The second is the one retrial of that form.
  const asked = paramsOf(node, "getEvents").filter(({ pagination }) => pagination.limit <= 3);
  const afterCursors = asked.filter((_, index) => asked[index - 1]?.pagination.cursor);
  expect(afterCursors.map(({ endLedger }) => endLedger)).toEqual([network.first + 5, network.first + 5]);
  expect(node.count("getLedgers")).toBe(0);
});

test.each(["getEvents", "getTransactions"])(
  "whole ledgers are read where every form of %s times out",
  async (slowOne) => {
    const network = await testNetwork();
    const sent = await traffic(network, [2, 0, 1]);
    network.sandbox.node.faults.onRequest = ({ method }) =>
      method === slowOne ? { slow: { pageOver: 0 } } : undefined;
    expect(await read(network, { needs: network.pings })).toMatchObject({ events: sent, gaps: [] });

    const hashes = [];
    for await (const slice of new RpcHistory(network.connect()).transactions({
      from: network.first,
      to: network.first + 2,
    }))
      hashes.push(...slice.transactions.map(({ hash }) => hash));
    expect(hashes.sort()).toEqual(sent);
  },
);

test("whole ledgers that lack the events of classic operations stand in for them too", async () => {
  const network = await testNetwork();
  await traffic(network, [1]);
  const idsOf = ({ slices }) => slices.flatMap(({ events }) => events.map(({ id }) => id));
  const recorded = idsOf(await read(network, { needs: EVERYTHING }));
  network.sandbox.node.faults = { classicEvents: false, slow: { scanOver: 0 } };
  expect(recorded.length).toBeGreaterThan(1);
  expect(idsOf(await read(network, { needs: EVERYTHING }))).toEqual(recorded);
});

test("after an outage in which everything timed out, pages are whole again", async () => {
  const network = await testNetwork({ declinesLedgers: true });
  const { node } = network.sandbox;
  const sent = await traffic(network, [3]);
  const client = network.connect();
  node.faults.slow = { pageOver: 0 };
  await expect(read(network, { client, needs: TRANSACTIONS })).rejects.toMatchObject({ code: "rpc_unavailable" });
  expect(limitsOf(node, "getTransactions").filter((limit) => limit === 200)).toHaveLength(1);
  node.faults = {};
  expect((await read(network, { client, needs: TRANSACTIONS })).transactions).toEqual(sent);
  expect(limitsOf(node, "getTransactions").slice(-2)).toEqual([1, 200]);
});
