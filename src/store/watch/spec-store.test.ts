import { expect, test } from "vitest";
import { testDatabase } from "../../../test/support/database.js";
import { SqlSpecStore } from "./spec-store.js";

const declaring = (name, ledger) => ({
  input: [{ function_v0: { name, inputs: [], outputs: [] } }],
  wasmHash: name,
  ledger,
});

test("keeps each network's newest spec of a contract", async () => {
  const store = new SqlSpecStore(await testDatabase());
  await store.put("testnet", "C1", declaring("first", 10));
  await store.put("testnet", "C1", declaring("upgraded", 20));
  await store.put("testnet", "C1", declaring("lagging", 15));
  await store.put("mainnet", "C1", { input: { catalog: "stellar-asset" }, ledger: 1 });

  expect(await store.get("testnet", "C1")).toEqual(declaring("upgraded", 20));
  expect(await store.get("mainnet", "C1")).toEqual({ input: { catalog: "stellar-asset" }, ledger: 1 });
  expect(await store.get("testnet", "C2")).toBeUndefined();
});
