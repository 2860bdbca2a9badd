import { expect, test } from "vitest";
import { traffic } from "../../../test/support/following.js";
import { scriptedHistory } from "../../../test/support/scripted-history.js";
import { testNetwork } from "../../../test/support/sources.js";
import { RpcHistory } from "./rpc-history.js";
import { SharedHistory } from "./shared-history.js";

async function sequencesOf(ledgers) {
  const sequences: number[] = [];
  for await (const { sequence } of ledgers) sequences.push(sequence);
  return sequences;
}

test("what one reader of an RpcHistory has learnt costs the others no request", async () => {
  const network = await testNetwork();
  const { sandbox, first } = network;
  await traffic(network, [1, 1, 0]);
  const history = new RpcHistory(network.connect());
  const targets = [{ contractId: network.contract, functionName: "emit" }];
  const span = { from: first, to: first + 1 };
  const { sequence, closeTime } = sandbox.latest;
  const runner = new SharedHistory(history);
  runner.see({ sequence, closeTime });
  await sequencesOf(runner.calls(span, targets));

  sandbox.node.requests.length = 0;
  expect(await sequencesOf(new SharedHistory(history).calls(span, targets))).toEqual([first, first + 1]);
  expect(await history.stamp(sequence)).toEqual({ sequence, closeTime });
  expect(sandbox.node.requests).toEqual([]);
});

test("a ledger whose close time alone is known is still searched, and keeps the time that came with it", async () => {
  const network = await testNetwork();
  await traffic(network, [1]);
  const { sequence, closeTime } = network.sandbox.latest;
  const shared = new SharedHistory(new RpcHistory(network.connect()));
  shared.see({ sequence, closeTime: closeTime + 1 });
  await sequencesOf(shared.calls({ from: sequence, to: sequence }, []));
  expect(network.sandbox.node.count("getTransactions")).toBe(1);
  shared.see({ sequence, closeTime: closeTime + 1 });
  expect(await shared.stamp(sequence)).toEqual({ sequence, closeTime });
});

test("a few known close times do not break up a page of empty ledgers' headers", async () => {
  const history = scriptedHistory();
  const pages = [];
  const ledgers = (span) => pages.push(span) && history.ledgers(span);
  const shared = new SharedHistory({ ...history, ledgers });
  await sequencesOf(shared.calls({ from: 2, to: 200 }, []));
  for (const sequence of [20, 50, 51]) await shared.stamp(sequence);
  const stamp = (sequence) => ({ sequence, closeTime: sequence * 5 });
  for (const due of [12, 30, 60, 150]) {
    expect(await shared.locate(due * 5_000, stamp(10), stamp(200))).toEqual(stamp(due));
  }
  expect(pages).toEqual([{ from: 11, to: 199 }]);
});
