import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { storeOf } from "../../../test/support/exports.js";
import { traffic } from "../../../test/support/following.js";
import { testNetwork } from "../../../test/support/sources.js";
import { openLedgerInput } from "../../app/cli/ledger-input.js";
import { silentLogger } from "../../base/logger.js";
import { RpcHistory } from "../../chain/feed/rpc-history.js";
import { watch } from "../watch.js";
import { scan } from "./scan.js";

/** Five ledgers with a fee event each. */
async function chain() {
  const network = await testNetwork();
  const sent = await traffic(network, [1, 1, 1, 1, 1]);
  const warnings = [];
  const logger = { ...silentLogger, warn: (_, message) => warnings.push(message) };
  const hashes = async (options, run = scan) => {
    const found = new Set<string>();
    const selection = { specs: ["stellar-asset"], events: ["fee"], from: network.first, logger };
    for await (const { tx } of run({ ...selection, rpc: network.connect(), ...options })) found.add(tx.hash);
    return [...found].sort();
  };
  return { ...network, node: network.sandbox.node, last: network.first + 4, sent, warnings, hashes };
}

test.each([
  ["its end", (last) => ({ to: last })],
  ["the tip", () => ({})],
])("a scan to %s is whole although most answers come from a node that lags", async (_, range) => {
  const { node, hashes, sent, last } = await chain();
  node.faults.balancer = [2, 2, 0];
  expect(await hashes(range(last))).toEqual(sent);
});

test("a scan is whole behind a balancer that keeps its first connections on a node that lags", async () => {
  const { sandbox, hashes, sent, last } = await chain();
  const lagging = await sandbox.addNode({ lag: 2 });
  const nodeOf = new Map();
  const balancer = createServer(async (request, response) => {
    if (!nodeOf.has(request.socket)) nodeOf.set(request.socket, nodeOf.size < 2 ? lagging : sandbox.node);
    response.end((await nodeOf.get(request.socket).handle(await text(request))).body);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => balancer.close().closeAllConnections());
  await once(balancer, "listening");
  expect(await hashes({ rpc: `http://127.0.0.1:${balancer.address().port}`, to: last })).toEqual(sent);
});

test("a history reads a ledger that the balancer has shown, through a run of answers that lag", async () => {
  const { node, connect, last, sandbox } = await chain();
  const client = connect();
  await client.bounds();
  node.failNext({ lag: 2 }, { times: 6 });
  expect((await new RpcHistory(client).stamp(last)).closeTime).toBe(sandbox.latest.closeTime);
});

test("a ledger that has not closed is still missing", async () => {
  const { hashes, last } = await chain();
  await expect(hashes({ to: last + 1 })).rejects.toThrow(`Ledger ${last + 1} is missing`);
});

test("a scan reads below an archive node's advertised range only when `from` says so", async () => {
  const { node, hashes, sent, first } = await chain();
  node.faults = { retention: 2, datastore: {} };
  expect(await hashes({})).toEqual(sent);
  expect(await hashes({ from: undefined })).toHaveLength(2);
  node.faults = { retention: 2 };
  await expect(hashes({})).rejects.toThrow(`Ledger ${first} is missing`);
});

test.each(["getNetwork", "getEvents"])("a rate limit under HTTP 200 on %s is waited out", async (method) => {
  const { node, hashes, sent, warnings } = await chain();
  node.failNext({ rateLimit: { code: -32090 } }, { method, times: 3 });
  expect(await hashes({ rpc: node.url })).toEqual(sent);
  expect(warnings).toHaveLength(1);
});

test("a spent quota ends a scan with the provider's words, unless there is a spare", async () => {
  const { sandbox, node, connect, hashes, sent } = await chain();
  const spent = await sandbox.addNode({ quotaSpent: true });
  await expect(hashes({ rpc: connect([spent]) })).rejects.toMatchObject({
    code: "rpc_quota_spent",
    message: expect.stringContaining("HTTP 403: The monthly quota of this key is spent"),
  });
  expect(await hashes({ rpc: connect([spent, node]) })).toEqual(sent);
});

test("an export from before a reset is refused beside today's node", async () => {
  const [old, { node, hashes, first, last }] = [await chain(), await chain()];
  node.faults.retention = 2;
  const paths = [storeOf(old.sandbox, first, last)];
  await expect(hashes({ paths, to: last }, watch)).rejects.toMatchObject({ code: "wrong_network" });
  await expect(openLedgerInput(paths, { rpc: [node.url] })).rejects.toMatchObject({ code: "wrong_network" });
});

test("an export with an unreadable end serves a scan and a watch of the ledgers before it", async () => {
  const { sandbox, node, hashes, sent, first, last } = await chain();
  await sandbox.closeLedger();
  node.faults.retention = 3;
  const paths = [storeOf(sandbox, first, last + 1, last + 1)];
  expect(await hashes({ paths, to: last, rpc: undefined })).toEqual(sent);
  expect(await hashes({ paths, to: last }, watch)).toEqual(sent);
});
