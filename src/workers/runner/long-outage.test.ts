import { expect, test } from "vitest";
import { testFleet } from "../../../test/support/workers.js";

const LEDGERS_DOWN = 6_000;
const WINDOWS = LEDGERS_DOWN / 12;

test("a one-minute worker that owes 500 windows makes far fewer requests than that before its first call", async () => {
  const { sb, fleet, worker, run, windows } = await testFleet();
  const job = worker({ catchUp: "fire-all" });
  await (await run([job])).stop();
  await sb.closeLedgers(LEDGERS_DOWN);

  const before = sb.node.count();
  let untilFirstCall: number | undefined;
  sb.node.faults.onRequest = ({ method }) => {
    if (method === "sendTransaction") untilFirstCall ??= sb.node.count() - before;
  };
  await run([job]);
  await fleet.advance(2);
  expect((await windows()).length).toBe(WINDOWS);
  expect(untilFirstCall).toBeLessThan(WINDOWS / 5);
});
