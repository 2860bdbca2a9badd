import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Asset, Operation } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { eventually, localNetwork, testDaemon } from "../../../../test/support/daemon.js";
import { folderOf } from "../../../../test/support/exports.js";
import { read } from "../../../../test/support/following.js";
import { account, buildLedger, call, contract, testPassphrase } from "../../../../test/support/ledgers.js";
import { testSandbox, transactionsOnly } from "../../../../test/support/sandbox.js";
import { EVERYTHING, testNetwork } from "../../../../test/support/sources.js";
import { tempDir } from "../../../../test/support/temp-dir.js";
import { scan } from "../../../watch/scan/scan.js";
import { createRevision } from "../../../workers/definition/revision.js";
import { RpcEvents } from "../../../workers/events/rpc-events.js";
import { Timetable } from "../../../workers/windows/timetable.js";
import { SorobanRpcClient } from "../../rpc/client.js";

const eventsOf = ({ slices }) =>
  slices.flatMap(({ events }) => events.map(({ id, txHash, bytes, dataAt }) => [id, txHash, bytes[dataAt + 19]]));

test("a node that declines getLedgers serves through its transactions, and is asked again after ten minutes", async () => {
  const network = await testNetwork();
  const { sandbox, payers, clock } = network;
  const node = await sandbox.addNode(transactionsOnly());
  const client = network.connect([node]);
  async function expectNextLedger() {
    await sandbox.confirm(await sandbox.pay(payers[0], payers[1].publicKey(), 1n));
    const options = { needs: EVERYTHING, from: sandbox.latest.sequence };
    const recorded = eventsOf(await read(network, options));
    expect(recorded).toHaveLength(2);
    expect(eventsOf(await read(network, { ...options, client }))).toEqual(recorded);
  }
  await expectNextLedger();
  const asked = node.count("getLedgers");
  await expectNextLedger();
  await expectNextLedger();
  expect(node.count("getLedgers")).toBe(asked);
  node.faults.onRequest = undefined;
  await clock.sleep(600_000);
  await expectNextLedger();
  expect(node.count("getLedgers")).toBe(asked + 1);
});

test("of two nodes without the events, the one that allows getLedgers serves, and the other is asked once", async () => {
  const network = await testNetwork();
  const nodes = [
    await network.sandbox.addNode(transactionsOnly()),
    await network.sandbox.addNode({ classicEvents: false }),
  ];
  const client = network.connect(nodes);
  const sent = await network.ping();
  for (const _ of [1, 2]) expect((await read(network, { client, needs: EVERYTHING })).events).toEqual(sent);
  expect(nodes.map((node) => node.count("getLedgers"))).toEqual([1, 2]);
});

test("it serves while the node that has the events is down", async () => {
  const network = await testNetwork();
  const sent = await network.ping();
  const nodes = [await network.sandbox.addNode({ down: true }), await network.sandbox.addNode(transactionsOnly())];
  expect((await read(network, { client: network.connect(nodes), needs: EVERYTHING })).events).toEqual(sent);
});

describe("where a Soroban fee cannot be derived", () => {
  const [caller, bob] = ["caller", "bob"].map(account);
  const native = Asset.native().contractId(testPassphrase);
  const transactions = [
    { operations: [Operation.payment({ destination: bob, asset: Asset.native(), amount: "1" })] },
    { source: caller, operations: [call(contract("c"), "f")], events: [[]], resourceFee: { declared: 900n } },
  ];
  const ledger = buildLedger({ sequence: 100, transactions });

  async function replay() {
    const sandbox = await testSandbox({ replay: [folderOf([["100.xdr", ledger.bytes]])] });
    sandbox.node.faults = transactionsOnly();
    return { sandbox, rpc: new SorobanRpcClient({ endpoints: [{ name: "a", url: sandbox.url }] }) };
  }

  test.each([
    [{ events: ["transfer"] }, ["transfer"], false],
    [{ addresses: [bob] }, ["Payment", "transfer"], false],
    [{ events: ["fee", "transfer"] }, ["fee", "transfer"], true],
    [{ events: ["fee"], addresses: [caller] }, [], true],
  ])("a scan for %j finds %j, and warns: %s", async (selection, names, warns) => {
    const { rpc } = await replay();
    const found = [];
    const reasons = [];
    for await (const { name } of scan({ rpc, ...selection, onProblem: ({ reason }) => reasons.push(reason) })) {
      found.push(name);
    }
    expect(found).toEqual(names);
    expect(reasons).toEqual(warns ? [expect.stringContaining(`${ledger.hashes[1]} in ledger 100 are left out`)] : []);
  });

  test("verification stops for a trigger on fees, and goes on for one on transfers", async () => {
    const feed = new RpcEvents((await replay()).rpc);
    async function count(eventTopic: string) {
      const trigger = { kind: "event", contractId: native, eventTopic };
      const revision = createRevision("w", {
        operator: caller,
        targetContractId: native,
        functionName: "f",
        trigger,
        activeFrom: 1,
      });
      const listener = { timetable: await Timetable.of([revision]), revision };
      let found = 0;
      for await (const { findings } of feed.find(listener, { from: 100, to: 100 })) found += findings.length;
      return found;
    }
    expect(await count("transfer")).toBe(1);
    await expect(count("fee")).rejects.toMatchObject({ code: "fees_unknown" });
  });

  test("a daemon delivers the transfer and sends a notice", async () => {
    const { sandbox } = await replay();
    const path = join(tempDir(), "alerts.jsonl");
    await testDaemon(sandbox, {
      networks: localNetwork(sandbox, { startLedger: 100, notify: ["log"] }),
      sinks: { log: { type: "file", path } },
      monitors: [{ id: "lumens", network: "local", select: { events: ["transfer", "fee"] }, notify: ["log"] }],
    });
    const written = () => readFileSync(path, { encoding: "utf8", flag: "a+" });
    await eventually(written).toContain('"name":"transfer"');
    await eventually(written).toContain("source.fees_unknown");
  });
});
