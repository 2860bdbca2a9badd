// From protocol 30 two ledgers may close in one second. A window's condition ledger is the first of them, for everyone.
import { expect, test } from "vitest";
import { RpcHistory } from "../src/chain/feed/rpc-history.js";
import { SorobanRpcClient } from "../src/chain/rpc/client.js";
import { verifyWindows } from "../src/verify/verdicts/verify-windows.js";
import { START_TIME } from "./support/sandbox.js";
import { virtualClock } from "./support/virtual-clock.js";
import { testFleet } from "./support/workers.js";

/** Someone makes the call in the second of three ledgers that close at the due time, while the runner is away. */
async function scene() {
  const parts = await testFleet();
  const { sb, worker, run, contractId } = parts;
  const { registered, stop } = await run([worker()]);
  await stop();
  await sb.closeLedgers(3);
  const first = (await sb.closeLedger({ seconds: START_TIME + 60 - sb.latest.closeTime })).sequence;
  await sb.invoke(sb.createAccount(), contractId, "tick");
  await sb.closeLedgers(2, { seconds: 0 });
  const verify = async (faults = {}) => {
    const history = new RpcHistory(new SorobanRpcClient({ url: (await sb.addNode(faults)).url }));
    return (await verifyWindows({ revisions: registered[0].revisions, history })).verdicts;
  };
  return { ...parts, first, verify };
}

test("a runner that first sees the last of them does not call again", async () => {
  const { fleet, worker, run, windows, total, first } = await scene();
  await run([worker()]);
  await fleet.advance(3);
  expect(await windows()).toMatchObject([{ conditionLedger: first, settlement: { ledger: first + 1 } }]);
  expect(await total()).toBe(1);
});

test("a verifier finds the first of them, and blames nobody if its history starts at a later one", async () => {
  const { sb, first, verify } = await scene();
  const settled = [{ conditionLedger: first, status: "not-due", settlement: { ledger: first + 1 } }];
  expect(await verify()).toMatchObject(settled);
  await sb.closeLedgers(5, { seconds: 1 });
  const from = (ledger) => ({ retention: sb.latest.sequence - ledger + 1 });
  expect(await verify(from(first))).toMatchObject(settled);
  expect(await verify(from(first + 1))).toEqual([]);
});

test("a verifier whose history starts late does without the ledger that would tell, if getLedgers is blocked", async () => {
  const { sb, worker, run } = await testFleet();
  const { registered, stop } = await run([worker()]);
  await stop();
  const [payer, payee] = [sb.createAccount(), sb.createAccount().publicKey()];
  for (let closed = 0; closed < 14; closed++) await sb.confirm(await sb.pay(payer, payee, 1n));
  const error = { code: -32601, message: "method not found" };
  const node = await sb.addNode({
    retention: 8,
    onRequest: ({ method }) => (method === "getLedgers" ? { error } : {}),
  });
  const history = new RpcHistory(new SorobanRpcClient({ url: node.url, fetch: node.fetch, clock: virtualClock() }));
  const { verdicts } = await verifyWindows({ revisions: registered[0].revisions, history });
  expect(verdicts).toMatchObject([{ conditionTime: START_TIME + 60, status: "pending" }]);
});
