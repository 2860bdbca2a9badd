import { defineContract } from "../../src/sandbox/index.js";
import { testSandbox } from "./sandbox.js";

const counter = defineContract({
  events: { Counted: { prefix: ["counted"], data: { number: "u32" } } },
  functions: {
    count: {
      inputs: { last: "u32" },
      run(env, last: number) {
        for (let number = 1; number <= last; number++) env.publish("Counted", { number });
      },
    },
  },
});

/** Monitors that all match every event of one contract, and a way to have it emit many in one ledger. */
export async function burstStage(count: number, settings: object = {}) {
  const sandbox = await testSandbox();
  const contractId = sandbox.deploy(counter);
  await sandbox.closeLedgers(1);
  const monitors = Array.from({ length: count }, (_, index) => ({
    id: `monitor-${index}`,
    network: "local",
    select: { addresses: [contractId], events: ["counted"] },
    ...settings,
  }));
  const emit = async (events: number) =>
    sandbox.confirm(await sandbox.invoke(sandbox.createAccount(), contractId, "count", [events]));
  return { sandbox, contractId, monitors, emit };
}
