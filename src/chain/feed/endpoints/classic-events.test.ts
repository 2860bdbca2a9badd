import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Asset, Operation } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { eventually, testDaemon } from "../../../../test/support/daemon.js";
import { folderOf } from "../../../../test/support/exports.js";
import { read } from "../../../../test/support/following.js";
import { account, assetEvent, buildLedger, sc } from "../../../../test/support/ledgers.js";
import { testSandbox } from "../../../../test/support/sandbox.js";
import { NOTHING, testNetwork } from "../../../../test/support/sources.js";
import { tempDir } from "../../../../test/support/temp-dir.js";
import { scan } from "../../../watch/scan/scan.js";
import { SorobanRpcClient } from "../../rpc/client.js";

const needs = { ...NOTHING, events: [{}], classicEvents: true };
const paidIn = ({ slices }) =>
  slices.flatMap(({ events }) => events.filter(({ operation }) => operation === 0).map(({ txHash }) => txHash));

async function paying() {
  const network = await testNetwork();
  const { sandbox, payers } = network;
  const pay = async () => (await sandbox.confirm(await sandbox.pay(payers[0], payers[1].publicKey(), 1n))).hash;
  return { network, sandbox, pay };
}

test("a node that has the events is used before one that is listed first, and no ledger is read whole", async () => {
  const { network, sandbox, pay } = await paying();
  const sent = [await pay(), await pay()];
  const nodes = [await sandbox.addNode({ classicEvents: false }), sandbox.node];
  expect(paidIn(await read(network, { client: network.connect(nodes), needs }))).toEqual(sent);
  expect(nodes.map((node) => node.count("getLedgers"))).toEqual([0, 0]);
});

test.each([{ down: true }, { retention: 1 }])("a node without them serves when the other has %j", async (faults) => {
  const { network, sandbox, pay } = await paying();
  const sent = [await pay(), await pay(), await pay()];
  const client = network.connect([await sandbox.addNode(faults), await sandbox.addNode({ classicEvents: false })]);
  const got = await read(network, { client, needs });
  expect([paidIn(got), got.gaps]).toEqual([sent, []]);
});

test("a node that stops recording them hides no payment, and is read cheaply a minute after it starts again", async () => {
  const { network, sandbox, pay } = await paying();
  const client = network.connect();
  const expectNextPayment = async () => {
    const sent = await pay();
    expect(paidIn(await read(network, { client, needs, from: sandbox.latest.sequence }))).toEqual([sent]);
  };
  await expectNextPayment();
  sandbox.node.faults.classicEvents = false;
  await expectNextPayment();
  sandbox.node.faults.classicEvents = true;
  await network.clock.sleep(61_000);
  await expectNextPayment();
  expect(sandbox.node.count("getLedgers")).toBe(1);
});

// A letter for each ledger: a payment in old meta, one with its events, or nothing.
test.each(["oee", "-o-e", "eeo", "e-eo----", "eo-", "ooo"])(
  "every payment of the history %s is found",
  async (shape) => {
    const [from, to] = [account("source"), account("bob")];
    const operations = [Operation.payment({ destination: to, asset: Asset.native(), amount: "0.0000001" })];
    const payment = { operations, events: [[assetEvent("transfer", [from, to], sc.i128(1n))]] };
    const ledgers = shape.split("").map((letter, index) => {
      const transactions = { o: [{ operations }], e: [payment], "-": [] }[letter];
      return buildLedger({ sequence: 100 + index, version: letter === "o" ? 1 : 2, transactions });
    });
    const folder = folderOf(ledgers.map(({ sequence, bytes }) => [`${sequence}.xdr`, bytes]));
    const { url } = await testSandbox({ replay: [folder] });
    const rpc = new SorobanRpcClient({ endpoints: [{ name: "a", url }] });
    const found = [];
    for await (const { tx } of scan({ rpc, events: ["transfer"] })) found.push(tx.hash);
    expect(found).toEqual(ledgers.flatMap(({ hashes }) => hashes));
  },
);

test("a daemon's monitor hears of a payment from a node without classic events", async () => {
  const sandbox = await testSandbox();
  sandbox.node.faults.classicEvents = false;
  const path = join(tempDir(), "alerts.jsonl");
  const { caughtUp } = await testDaemon(sandbox, {
    sinks: { log: { type: "file", path } },
    monitors: [{ id: "deposits", network: "local", select: { events: ["transfer"] }, notify: ["log"] }],
  });
  await caughtUp();
  const { hash } = await sandbox.confirm(
    await sandbox.pay(sandbox.createAccount(), sandbox.createAccount().publicKey(), 1n),
  );
  await eventually(() => readFileSync(path, { encoding: "utf8", flag: "a+" })).toContain(hash);
});
