// Loaded with --import, this adds a kind of occurrence to the built table before anything has derived from it.
import { KIND_NAMES, KINDS } from "../../dist/decode/kinds/table.js";
import { ACCOUNT_KINDS, AddressIndex } from "../../dist/decode/matching/address-index.js";
import { matchEnvelopes } from "../../dist/decode/matching/match-envelopes.js";

const steps = {
  name: "steps",
  flag: "--steps",
  help: "the place of each operation in its transaction",
  isList: false,
  schema: (zod) => zod.boolean(),
  check() {},
};

KIND_NAMES.push("step");
KINDS.push({
  name: "step",
  order: 0,
  keys: [steps],
  hasEnvelope: true,
  select: (selector) => ({
    isEmpty: !selector.steps,
    names: ["step"],
    schemas: [{ schema: "Step", params: [{ name: "index", shape: { kind: "integer" }, type: "u32" }] }],
    declared: ["step", "Step"],
    addressLetters: "G",
    canHave: ({ kind }) => ACCOUNT_KINDS.includes(kind),
    whyNotOn: () => [],
  }),
  createMatcher(subscribed) {
    const index = new AddressIndex(subscribed, ACCOUNT_KINDS);
    const visit = (operation, envelope) => {
      const reading = { name: "step", schema: "Step", address: operation.source, args: { index: operation.index } };
      for (const group of index.forAccounts(operation.bytes, [operation.sourceAt])) {
        envelope.offer(group, operation, () => reading);
      }
    };
    return {
      needs: { transactions: true },
      match: (slice, collector) => matchEnvelopes(slice, collector, { kind: "step", idSuffix: "-step" }, visit),
    };
  },
});
