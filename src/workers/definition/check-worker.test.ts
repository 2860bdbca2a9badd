import { expect, test } from "vitest";
import { account, contract, muxed, testPassphrase } from "../../../test/support/ledgers.js";
import { BUMP, testFleet } from "../../../test/support/workers.js";
import { loadSpec } from "../../decode/specs/load-spec.js";
import { SqlWorkerStore } from "../../store/workers/worker-store.js";
import { checkTerms } from "./check-worker.js";
import { createRevision } from "./revision.js";
import { parseWorker } from "./worker-schema.js";

const [token, pool, bob] = [contract("token"), contract("pool"), account("bob")];
const event = (name, prefix_topics) => ({ event_v0: { name, prefix_topics, params: [], data_format: "single_value" } });
const poolSpec = await loadSpec([
  { function_v0: { name: "poke", inputs: [{ name: "n", type: "u32" }], outputs: [{ bytes_n: { n: 1 } }] } },
  event("Paid", ["paid"]),
  event("Swapped", ["Pair", "swap"]),
]);
const context = {
  networkPassphrase: testPassphrase,
  tip: { sequence: 10, closeTime: 50 },
  specOf: async (id) => (id === token ? { catalog: "stellar-asset" } : poolSpec),
};
const onTransfer = (where?) => ({ kind: "event", contractId: token, eventTopic: "transfer", where });
const base = {
  id: "w",
  network: "local",
  operator: bob,
  targetContractId: pool,
  functionName: "poke",
  args: [1],
  catchUp: "fire-all",
};

test.each([
  [{ trigger: onTransfer(`args.to == "${muxed(bob, 42n)}"`) }, `args.to == "${bob}" && args.to_muxed_id == 42`],
  [{ trigger: onTransfer('args.to_muxed_id == "42"') }, "write 42 without quotes"],
  [{ trigger: onTransfer(`tx.hash == "0x${"AB".repeat(32)}"`) }, `write "${"ab".repeat(32)}"`],
  [{ trigger: onTransfer('tx.status == "FAILED"') }, "emits no events"],
  [{ trigger: { ...onTransfer(), eventTopic: "Transfer" } }, "Did you mean transfer?"],
  [{ trigger: { kind: "event", contractId: pool, eventTopic: "Paid" } }, "write eventTopic: paid"],
  [
    { trigger: { kind: "event", contractId: pool, eventTopic: "swap" } },
    'eventTopic: Pair, and where: schema == "Swapped"',
  ],
  [
    { trigger: { kind: "computation", contractId: pool, functionName: "poke", args: [1], when: 'result == "AB"' } },
    '"0xab"',
  ],
  [{ trigger: onTransfer(), args: [{ expr: 'event.args.amount == "5" ? 1 : 2' }] }, "write 5 without quotes"],
])("%j is refused with the right spelling, and can still be verified", async (changes, advice) => {
  await expect(checkTerms(parseWorker({ ...base, ...changes }), context)).rejects.toThrow(advice);
  await expect(checkTerms(parseWorker({ ...base, ...changes, role: "verify" }), context)).resolves.toMatchObject(
    changes,
  );
});

test("a worker that is already stored with such a trigger goes on under the same revision", async () => {
  const { fleet, key, database, worker, contractId } = await testFleet();
  const { setWorkers } = fleet.process({ key, database });
  const sound = { kind: "event", contractId, eventTopic: "bumped" };
  const misspelt = { ...sound, where: 'tx.status == "FAILED"' };
  const [{ revisions, position }] = await setWorkers([worker({ ...BUMP, trigger: sound })]);
  const [{ workerId, trigger, ...terms }] = revisions;
  const stored = createRevision(workerId, { ...terms, trigger: { ...trigger, ...misspelt } });
  await new SqlWorkerStore(database).amend(
    "local",
    new Map([[workerId, () => ({ owned: true, revisions: [stored], position })]]),
  );
  const [registered] = await setWorkers([worker({ ...BUMP, trigger: misspelt })]);
  expect(registered.revisions.map(({ hash }) => hash)).toEqual([stored.hash]);
});
