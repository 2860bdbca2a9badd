import { expect, test } from "vitest";
import { owedWindow } from "../../../test/support/claims.js";
import { testFleet } from "../../../test/support/workers.js";
import { ExcuseProbe } from "./excuses.js";

/** A probe, and a window at its deadline whose call is one that the contract takes. */
async function atDeadline() {
  const { sb, fleet, key, database, contractId } = await testFleet();
  const { client } = fleet.process({ key, database });
  const tip = sb.latest.sequence;
  const call = { operator: key.publicKey(), contractId, functionName: "tick", args: [] };
  const window = owedWindow("one", { ...call, deadlineLedger: tip });
  const probe = new ExcuseProbe(client, { excuse: async () => {} });
  return { sb, probe, window, tip, simulations: () => sb.node.count("simulateTransaction") };
}

test("a window is simulated once, though the runner and the verifier both reach its deadline", async () => {
  const { probe, window, tip, simulations } = await atDeadline();
  await probe.probe([window], tip - 1);
  expect(simulations()).toBe(0);
  await Promise.all([probe.probe([window], tip), probe.probe([{ ...window }], tip)]);
  await probe.probe([window], tip);
  expect(simulations()).toBe(1);
});

test("a window whose simulation got no answer is asked about again", async () => {
  const { sb, probe, window, tip, simulations } = await atDeadline();
  await probe.probe([window], tip, AbortSignal.abort());
  const before = simulations();
  await sb.closeLedger();
  await probe.probe([window], tip + 1);
  expect(simulations() - before).toBe(1);
});
