import { xdr } from "@stellar/stellar-sdk";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { account, contract, sc } from "../../../test/support/ledgers.js";
import { scVal as expectedValue } from "../../../test/support/oracle-values.js";
import { toJson } from "./json.js";
import { readScVal, scValEnd } from "./scval.js";
import { XdrError } from "./walk.js";

const read = (json) => readScVal(Buffer.from(xdr.ScVal.fromJson(json).toXdr()));
const integer = (name: string, bits: bigint) => {
  const range = name.startsWith("i")
    ? { min: -(2n ** (bits - 1n)), max: 2n ** (bits - 1n) - 1n }
    : { min: 0n, max: 2n ** bits - 1n };
  return fc.bigInt(range).map((value) => xdr.ScVal.fromJson({ [name]: bits === 32n ? Number(value) : `${value}` }));
};
const rare = [
  "void",
  "ledger_key_contract_instance",
  { bool: true },
  { address: account("alice") },
  { error: { contract: 3 } },
  { error: { budget: "exceeded_limit" } },
  { vec: null },
  { map: null },
  { ledger_key_nonce: { nonce: "-1" } },
  { executable_tag: "v1" },
  {
    contract_instance: {
      executable: { external_ref: { executable_owner: contract("owner"), tag: "v1" } },
      storage: [],
    },
  },
].map((json) => xdr.ScVal.fromJson(json));
const { anyScVal } = fc.letrec((tie) => ({
  anyScVal: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...rare),
    fc.oneof(
      ...[32n, 64n, 128n, 256n].flatMap((bits) => [integer(`u${bits}`, bits), integer(`i${bits}`, bits)]),
      integer("timepoint", 64n),
      integer("duration", 64n),
    ),
    fc.uint8Array({ maxLength: 9 }).chain((bytes) => fc.constantFrom(xdr.ScVal.scvBytes(bytes), sc.string(bytes))),
    fc.string({ unit: "binary", maxLength: 8 }).map(sc.symbol),
    fc.array(tie("anyScVal"), { maxLength: 3 }).map((items) => sc.vec(...items)),
    fc
      .array(
        fc.record({
          key: fc.oneof(fc.constantFrom("a", "b", "__proto__").map(sc.symbol), tie("anyScVal")),
          val: tie("anyScVal"),
        }),
        { maxLength: 3 },
      )
      .map((entries) => xdr.ScVal.scvMap(entries.map((entry) => new xdr.ScMapEntry({ ...entry })))),
  ),
}));

describe("readScVal", () => {
  it("reads any value as the SDK does, and the skipper finds its end", () => {
    const property = fc.property(anyScVal, (value) => {
      const bytes = Buffer.concat([Buffer.alloc(3), value.toXdr(), Buffer.alloc(8)]);
      expect(readScVal(bytes, 3)).toEqual(expectedValue(value));
      expect(scValEnd(bytes, 3)).toBe(bytes.length - 8);
    });
    fc.assert(property, { seed: 3, numRuns: 400 });
  });

  it("refuses every truncation, and meets damage with nothing but XdrError", () => {
    const property = fc.property(anyScVal, fc.nat(), fc.nat(255), (value, place, byte) => {
      const bytes = Buffer.from(value.toXdr());
      for (const attempt of [readScVal, scValEnd])
        expect(() => attempt(bytes.subarray(0, place % bytes.length), 0)).toThrow(XdrError);
      bytes[place % bytes.length] = byte;
      for (const attempt of [readScVal, scValEnd]) {
        try {
          attempt(bytes, 0);
        } catch (error) {
          expect(error).toBeInstanceOf(XdrError);
        }
      }
    });
    fc.assert(property, { seed: 4, numRuns: 600 });
  });

  it.each(["0000000d", "0000000e", "0000000f", "0000001000000001", "0000001100000001"])(
    "does not trust the length after %s",
    (start) => {
      for (const length of ["7fffff00", "7fffffff", "fffffffc"]) {
        const bytes = Buffer.from(`${start}${length}00000001`, "hex");
        for (const attempt of [readScVal, scValEnd]) expect(() => attempt(bytes, 0)).toThrow(XdrError);
      }
    },
  );

  it("stops at its depth limit, not at the stack's", () => {
    const nested = (depth: number) => Buffer.from(`${"000000100000000100000001".repeat(depth)}00000001`, "hex");
    expect(toJson(readScVal(nested(200)))).toBe(`${"[".repeat(200)}null${"]".repeat(200)}`);
    expect(() => readScVal(nested(201))).toThrow(/more than 200 deep/);
    expect(scValEnd(nested(1000), 0)).toBe(12_004);
    expect(() => scValEnd(nested(100_000), 0)).toThrow(/more than 1000 deep/);
  });

  it("keeps text whole, and gives bytes that are not text as hex", () => {
    expect(read({ string: "\\xef\\xbb\\xbfa\\xef\\xbf\\xbd" })).toBe("\ufeffa\ufffd");
    expect(read({ string: "a\\xff" })).toBe("0x61ff");
  });

  it("keeps __proto__ as a key, and loses no entry of a map", () => {
    const entry = (key, u32) => ({ key, val: { u32 } });
    expect(toJson(read({ map: [entry({ symbol: "__proto__" }, 1), entry({ symbol: "toJSON" }, 2)] }))).toBe(
      '{"__proto__":1,"toJSON":2}',
    );
    expect(read({ map: [entry({ symbol: "a" }, 1), entry({ string: "a" }, 2)] })).toEqual([
      { key: "a", value: 1 },
      { key: "a", value: 2 },
    ]);
  });
});

describe("toJson", () => {
  it("writes values larger than its buffer, and can be called from a toJSON method", () => {
    const long = ["a".repeat(70_000), "é\n".repeat(70_000), "\ud800"];
    expect(toJson(long)).toBe(JSON.stringify(long));
    expect(toJson([1, { toJSON: () => toJson([2n]) }, 3])).toBe('[1,"[\\"2\\"]",3]');
  });

  it("writes what JSON.stringify does, with bigints as decimal strings", () => {
    const values = fc.anything({ withBigInt: true, withDate: true, stringUnit: "binary" }).map((value) => [value]);
    const replacer = (_, value) => (typeof value === "bigint" ? `${value}` : value);
    fc.assert(
      fc.property(values, (value) => toJson(value) === JSON.stringify(value, replacer)),
      { seed: 5, numRuns: 300 },
    );
  });
});
