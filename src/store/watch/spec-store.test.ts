import { expect, test } from "vitest";
import { testDatabase } from "../../../test/support/database.js";
import { SqlSpecStore } from "./spec-store.js";

const declaring = (name, ledger) => ({
  input: [{ function_v0: { name, inputs: [], outputs: [] } }],
  wasmHash: name,
  ledger,
});

test("keeps each network's newest spec of a contract", async () => {
  const database = await testDatabase();
  const [testnet, mainnet] = ["testnet", "mainnet"].map((network) => new SqlSpecStore(database, network));
  await testnet.put("C1", declaring("first", 10));
  await testnet.put("C1", declaring("upgraded", 20));
  await testnet.put("C1", declaring("lagging", 15));
  await mainnet.put("C1", { input: { catalog: "stellar-asset" }, ledger: 1 });

  expect(await testnet.get("C1")).toEqual(declaring("upgraded", 20));
  expect(await mainnet.get("C1")).toEqual({ input: { catalog: "stellar-asset" }, ledger: 1 });
  expect(await testnet.get("C2")).toBeUndefined();
});
