import { Address, Contract, hash, xdr } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { withUnknownArm } from "../../../../test/support/later-protocol.js";
import { declare, wasmDeclaring } from "../../../../test/support/specs.js";
import { SiderealError } from "../../../base/errors.js";
import { SpecTracker } from "../spec-tracker.js";
import { CodeChanges } from "./code-changes.js";
import { importSpec } from "./import-spec.js";
import { specFromEntries } from "./import-step.js";

const CONTRACT = Address.contract(Buffer.alloc(32, 1)).toString();
const OWNER = Address.contract(Buffer.alloc(32, 2)).toString();
const hex = (bytes) => Buffer.from(bytes).toString("hex");

function entry(key, data) {
  return { key: xdr.LedgerKey.fromJson(key).toXdr("base64"), xdr: xdr.LedgerEntryData.fromJson(data).toXdr("base64") };
}
function stored(contract, key, val) {
  const where = { contract, key, durability: "persistent" };
  return entry({ contract_data: where }, { contract_data: { ext: "v0", ...where, val } });
}
const instance = (executable) =>
  stored(CONTRACT, "ledger_key_contract_instance", { contract_instance: { executable, storage: null } });

function code(wasm) {
  const id = hex(hash(wasm));
  return {
    id,
    entry: entry({ contract_code: { hash: id } }, { contract_code: { ext: "v0", hash: id, code: hex(wasm) } }),
  };
}
const first = code(wasmDeclaring([declare.function("first", {})]));
const second = code(wasmDeclaring([declare.function("second", {})]));
const deployed = ({ id, entry }) => [instance({ wasm: id }), entry];

function node(entries) {
  return {
    entries,
    asked: [],
    async getLedgerEntries(keys, options) {
      this.asked.push(options.minLedger);
      if (!this.entries) throw new SiderealError("rpc_unavailable", "primary does not answer", { retryable: true });
      return { entries: this.entries.filter(({ key }) => keys.includes(key)), latestLedger: 7 };
    },
  };
}
const functionsOf = (spec) => spec.functions.map(({ name }) => name);

test("the pure step asks for the instance first", () => {
  expect(specFromEntries(CONTRACT, [])).toMatchObject({ key: new Contract(CONTRACT).getFootprint().toXdr("base64") });
  expect(specFromEntries(CONTRACT, [instance("stellar_asset")])).toEqual({
    status: "imported",
    input: { catalog: "stellar-asset" },
  });
});

/** An instance whose storage holds a kind of value that no protocol has yet. */
function instanceOfLaterProtocol() {
  const storage = [{ key: { symbol: "new" }, val: { u32: 7 } }];
  const { key, xdr: data } = stored(CONTRACT, "ledger_key_contract_instance", {
    contract_instance: { executable: { wasm: first.id }, storage },
  });
  return { key, xdr: withUnknownArm(data, xdr.ScVal.scvU32(7).toXdr()) };
}

test.each([
  ["its own code", deployed(first)],
  ["storage of a later protocol", [instanceOfLaterProtocol(), first.entry]],
  [
    "an external reference",
    [
      instance({ external_ref: { executable_owner: OWNER, tag: "v1" } }),
      stored(OWNER, { executable_tag: "v1" }, { bytes: first.id }),
      first.entry,
    ],
  ],
])("imports a contract with %s", async (_, entries) => {
  const { spec, wasmHash, ledger } = await importSpec(node(entries), CONTRACT);
  expect([functionsOf(spec), wasmHash, ledger]).toEqual([["first"], first.id, 7]);
});

test.each([
  ["invalid", Address.account(Buffer.alloc(32)).toString(), []],
  ["invalid", "CABC", []],
  ["unavailable", CONTRACT, undefined],
  ["not_found", CONTRACT, []],
  ["not_found", CONTRACT, [instance({ wasm: first.id })]],
  ["no_spec", CONTRACT, deployed(code(wasmDeclaring([]).subarray(0, 8)))],
  ["no_spec", CONTRACT, [{ ...instance("stellar_asset"), xdr: "AAAA" }]],
])("fails with %s (%#)", async (code, contractId, entries) => {
  await expect(importSpec(node(entries), contractId)).rejects.toMatchObject({
    code,
    retryable: code === "unavailable",
  });
});

describe("the tracker", () => {
  test("imports once, and again from a node that has seen the upgrade", async () => {
    const client = node(deployed(first));
    const tracker = new SpecTracker({ client });
    await Promise.all([tracker.get(CONTRACT), tracker.get(CONTRACT)]);
    client.entries = deployed(second);
    expect(functionsOf(await tracker.get(CONTRACT))).toEqual(["first"]);
    await tracker.refresh(CONTRACT, { minLedger: 5 });
    expect(functionsOf(await tracker.get(CONTRACT))).toEqual(["second"]);
    expect(client.asked).toEqual([undefined, 7, 5, 7]);
  });

  test("does not remember a failure, and needs no node for what is stored", async () => {
    const rows = new Map();
    const store = { get: async (key) => rows.get(key), put: async (key, spec) => void rows.set(key, spec) };
    const client = node(undefined);
    const tracker = new SpecTracker({ client });
    await expect(tracker.get(CONTRACT)).rejects.toMatchObject({ code: "unavailable" });
    client.entries = deployed(first);
    await tracker.get(CONTRACT);
    await tracker.save(store, undefined, []);

    const restarted = await SpecTracker.load({ client: node(undefined), store }, [CONTRACT]);
    expect(functionsOf(await restarted.get(CONTRACT))).toEqual(["first"]);
  });

  test("is left as it was by an upgrade, after which a reader may keep the old spec until it is present and fits", async () => {
    const rows = new Map();
    const store = { put: async (key, spec) => void rows.set(key, spec), remove: async (key) => void rows.delete(key) };
    const client = node(deployed(first));
    const before = await SpecTracker.load({ client }, [CONTRACT]);
    client.entries = deployed(second);
    const after = await before.afterUpgrade(CONTRACT, 5);
    after.keepOldSpec(CONTRACT, "reader", before.contracts.get(CONTRACT));
    await after.save(store, undefined, []);
    expect(functionsOf(await before.get(CONTRACT))).toEqual(["first"]);
    expect([...rows.values()].map(({ wasmHash }) => wasmHash)).toEqual([second.id, first.id]);

    const later = await SpecTracker.load({ client }, [CONTRACT]);
    await later.save(store, after, ["another"]);
    expect([...rows.keys()]).toEqual([CONTRACT, `${CONTRACT}:reader`]);
    await later.save(store, after, ["reader"]);
    expect([...rows.keys()]).toEqual([CONTRACT]);
  });
});

describe("code that changes without an event", () => {
  const referring = instance({ external_ref: { executable_owner: OWNER, tag: "v" } });
  const pointing = ({ id }) => [referring, stored(OWNER, { executable_tag: "v" }, { bytes: id })];
  const known = new Map([[CONTRACT, { wasmHash: first.id, ledger: 1 }]]);

  function chain(entries, latestLedger = 100) {
    const client = node(entries);
    const getLedgerEntries = async (...args) => ({ ...(await client.getLedgerEntries(...args)), latestLedger });
    return { client, changes: new CodeChanges({ client: { getLedgerEntries } }) };
  }

  test("is found behind an external reference, with two requests in 60 ledgers, and told until it is acknowledged", async () => {
    const { client, changes } = chain(pointing(first));
    for (let ledger = 100; ledger <= 160; ledger++) expect(await changes.after(ledger, known)).toEqual([]);
    expect(client.asked).toHaveLength(2);
    client.entries = pointing(second);
    expect([await changes.after(220, known), await changes.after(221, known)]).toEqual([[CONTRACT], [CONTRACT]]);
    changes.acknowledge(CONTRACT);
    expect(await changes.after(280, known)).toEqual([]);
  });

  test("counts only from the ledger at which it was seen", async () => {
    const { changes } = chain(deployed(second), 500);
    for (const ledger of [100, 160, 499]) expect(await changes.after(ledger, known)).toEqual([]);
    expect(await changes.after(500, known)).toEqual([CONTRACT]);
  });

  test("is looked for again after an outage, also for a contract that was not deployed", async () => {
    const { client, changes } = chain(undefined);
    const absent = new Map([
      [CONTRACT, undefined],
      [OWNER, undefined],
    ]);
    for (const ledger of [100, 160]) expect(await changes.after(ledger, absent)).toEqual([]);
    client.entries = deployed(first);
    expect(await changes.after(220, absent)).toEqual([CONTRACT]);
  });
});
