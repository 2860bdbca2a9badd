import { expect, test } from "vitest";
import { buildLedger, call, contract, sc, testPassphrase } from "../../../test/support/ledgers.js";
import { declare } from "../../../test/support/specs.js";
import { readLedger } from "../../chain/ledger/read-ledger.js";
import { createFinder, selectionOf } from "./scan-selection.js";

test("beside a pinned spec, a contract's own reads nothing", async () => {
  const id = contract("pool");
  const { bytes } = buildLedger({ transactions: [{ operations: [call(id, "fill", [sc.u32(1)])] }] });
  const contractSpecs = new Map([[id, [declare.function("fill", { count: "u32" })]]]);
  const argsWith = async (spec) => {
    const selection = await selectionOf({ specs: [spec], addresses: [id] }, testPassphrase);
    const finder = await createFinder({ ...selection, contractSpecs });
    return finder.find(readLedger(bytes, testPassphrase)).occurrences.map(({ args }) => args);
  };
  expect(await argsWith("raw")).toEqual([{ count: 1 }]);
  expect(await argsWith({ pinned: "raw" })).toEqual([{ values: [1] }]);
});
