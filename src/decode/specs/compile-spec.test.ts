import { Address, contract, Keypair, xdr } from "@stellar/stellar-sdk";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MUXED_CONTRACT } from "../../../test/support/muxed-contract.js";
import { declare, map, option, packScVals, specSection, tuple, udt, vec } from "../../../test/support/specs.js";
import { readScVal } from "../../chain/xdr/scval.js";
import { XdrError } from "../../chain/xdr/walk.js";
import { compileSpec } from "./compile-spec.js";
import { loadSpec } from "./load-spec.js";
import { encodeScalar } from "./values/encode-scalar.js";

const G = Keypair.fromRawEd25519Seed(Buffer.alloc(32, 1)).publicKey();
const C = "CAS3J7GYLGXMF6TDJBBYYSE3HQ6BBSMLNUQ34T6TZMYMW2EVH34XOWMA";
const M = "MA7QYNF7SOWQ3GLR2BGMZEHXAVIRZA4KVWLTJJFC7MGXUA74P7UJUAAAAAAAAAAAACJUQ";
const scVal = (json) => xdr.ScVal.fromJson(json);
const symbol = (text) => ({ symbol: text });
const record = (fields) => ({ map: Object.entries(fields).map(([key, val]) => ({ key: symbol(key), val })) });

const types = [
  declare.struct("Request", { amount: "i128", memo: option("string"), to: "address" }),
  declare.struct("Pair", { 0: "u32", 1: "bool" }),
  declare.struct("Tree", { children: vec(udt("Tree")) }),
  declare.struct("Twice", { a: "u32" }),
  declare.struct("Twice", { b: "u32" }),
  declare.union("Asset", { Native: [], Token: ["address"], Both: ["u32", "u32"] }),
  declare.enum("Side", { Buy: 1, Sell: 2 }),
  declare.errors("Error", { TooEarly: 1, Empty: 2 }),
  declare.errors("Other", { Paused: 2 }),
];
const entriesFor = (type) => [declare.function("f", { x: type }, type), ...types];
const planFor = (type) => compileSpec(entriesFor(type)).functions[0];
const decode = (type, json, format = "strkey") =>
  planFor(type).decode(Buffer.from(scVal(json).toXdr()), [0], format)?.x;
const encode = (type, value) => xdr.ScVal.fromXdr(planFor(type).encode([value])[0], "base64").toJson();

const request = record({ amount: { i128: "-5" }, memo: "void", to: { address: G } });
const values = [
  ["bool", { bool: true }, true],
  ["void", "void", null],
  ["u32", { u32: 4294967295 }, 4294967295],
  ["i32", { i32: -2147483648 }, -2147483648],
  ["u64", { u64: "18446744073709551615" }, 2n ** 64n - 1n],
  ["i64", { i64: "-1" }, -1n],
  ["timepoint", { timepoint: "7" }, 7n],
  ["duration", { duration: "7" }, 7n],
  ["u128", { u128: `${2n ** 128n - 1n}` }, 2n ** 128n - 1n],
  ["i128", { i128: `${-(2n ** 127n)}` }, -(2n ** 127n)],
  ["u256", { u256: `${2n ** 256n - 1n}` }, 2n ** 256n - 1n],
  ["i256", { i256: `${-(2n ** 200n)}` }, -(2n ** 200n)],
  ["bytes", { bytes: "00ff01" }, "0x00ff01"],
  [{ bytes_n: { n: 2 } }, { bytes: "abcd" }, "0xabcd"],
  ["string", { string: "\\xc3\\xa9" }, "é"],
  ["symbol", symbol("a_1"), "a_1"],
  ["address", { address: C }, C],
  ["muxed_address", { address: M }, M],
  [option(vec(udt("Request"))), "void", null],
  [option(vec(udt("Request"))), { vec: [request] }, [{ amount: -5n, memo: null, to: G }]],
  [tuple("u32", "symbol"), { vec: [{ u32: 1 }, symbol("a")] }, [1, "a"]],
  [udt("Pair"), { vec: [{ u32: 1 }, { bool: false }] }, [1, false]],
  [udt("Tree"), record({ children: { vec: [record({ children: { vec: [] } })] } }), { children: [{ children: [] }] }],
  [udt("Twice"), record({ b: { u32: 1 } }), { b: 1 }],
  [udt("Asset"), { vec: [symbol("Native")] }, { tag: "Native", values: [] }],
  [udt("Asset"), { vec: [symbol("Token"), { address: C }] }, { tag: "Token", values: [C] }],
  [udt("Side"), { u32: 2 }, "Sell"],
  [udt("Error"), { error: { contract: 1 } }, "TooEarly"],
  [map("symbol", "u32"), record({ ["__proto__"]: { u32: 1 } }), { ["__proto__"]: 1 }],
  [map("u32", "bool"), { map: [{ key: { u32: 1 }, val: { bool: true } }] }, [{ key: 1, value: true }]],
];

describe("values", () => {
  test.each(values)("%j decodes and encodes back", (type, json, value) => {
    expect(decode(type, json)).toEqual(value);
    expect(encode(type, value)).toEqual(json);
  });

  test("a W address is encoded where a muxed address is declared, and nowhere else", () => {
    const { muxed } = MUXED_CONTRACT;
    expect(readScVal(encodeScalar("muxed_address", muxed, "to"))).toBe(muxed);
    expect(() => encodeScalar("address", muxed, "to")).toThrow("expected an address that starts with G or C");
  });

  test("Val, and a type that the spec never defines, are read untyped", () => {
    expect(decode(vec("val"), { vec: [{ u32: 1 }, symbol("a"), { vec: [] }] })).toEqual([1, "a", []]);
    expect(decode(udt("Context"), record({ a: { i128: "1" } }))).toEqual({ a: 1n });
  });

  test("addresses deep inside follow the format", () => {
    expect(decode(udt("Request"), request, "hex").to).toBe(
      `0x00${Buffer.from(new Address(G).toBuffer()).toString("hex")}`,
    );
  });

  test.each([
    ["i128", { u128: "1" }],
    [{ bytes_n: { n: 2 } }, { bytes: "ab" }],
    [tuple("u32"), { vec: [{ u32: 1 }, { u32: 2 }] }],
    [udt("Request"), record({ amount: { i128: "1" } })],
    [udt("Twice"), record({ a: { u32: 1 }, b: { u32: 1 } })],
    [udt("Asset"), { vec: [] }],
    [udt("Asset"), { vec: [symbol("Token")] }],
    [udt("Side"), { u32: 3 }],
  ])("%j does not take %j", (type, json) => expect(decode(type, json)).toBeUndefined());

  test("a result that breaks the spec is still read", () => {
    expect(planFor(udt("Side")).decodeResult(Buffer.from(scVal({ u32: 1 }).toXdr()))).toBe("Buy");
    expect(planFor(udt("Side")).decodeResult(Buffer.from(scVal({ u32: 9 }).toXdr()))).toBe(9);
  });

  test("nested namesakes do not take exponential time", () => {
    const fields = { a: udt("N") };
    const [plan] = compileSpec([
      declare.function("f", fields),
      declare.struct("N", fields),
      declare.struct("N", fields),
    ]).functions;
    const nested = Array(45)
      .fill()
      .reduce((inner) => record({ a: inner }), "void");
    expect(plan.decode(Buffer.from(scVal(nested).toXdr()), [0], "strkey")).toBeUndefined();
  });

  test("damaged bytes give a value, a misfit or an XdrError", () => {
    const cases = values.map(([type, json]) => [planFor(type), Buffer.from(scVal(json).toXdr())]);
    const damaged = fc.property(
      fc.constantFrom(...cases),
      fc.nat(),
      fc.nat(255),
      fc.nat(8),
      ([plan, good], at, byte, cut) => {
        const bytes = Buffer.from(good);
        bytes[at % bytes.length] = byte;
        try {
          plan.decode(bytes.subarray(0, bytes.length - cut), [0], "strkey");
          return true;
        } catch (error) {
          return error instanceof XdrError;
        }
      },
    );
    fc.assert(damaged, { seed: 1, numRuns: 1000 });
  });
});

describe("encoding", () => {
  test("agrees with the SDK", () => {
    const inputs = { requests: option(vec(udt("Request"))), asset: udt("Asset"), side: udt("Side"), big: "i256" };
    const entries = [declare.function("submit", inputs), ...types];
    const args = {
      requests: [{ to: G, amount: 2n ** 100n, memo: "hi" }],
      asset: { tag: "Both", values: [1, 2] },
      side: 2,
      big: -(2n ** 255n),
    };
    const expected = new contract.Spec(specSection(entries)).funcArgsToScVals("submit", args);
    const [plan] = compileSpec(entries).functions;
    expect(plan.encode(args)).toEqual(expected.map((value) => value.toXdr("base64")));
    expect(plan.encode(Object.values(args))).toEqual(plan.encode(args));
  });

  test.each([
    ["i128", "170141183460469231731687303715884105727", { i128: "170141183460469231731687303715884105727" }],
    ["u32", 5n, { u32: 5 }],
    ["bytes", Uint8Array.of(1), { bytes: "01" }],
    ["address", new Address(G), { address: G }],
    ["u32", xdr.ScVal.scvSymbol("as_is"), symbol("as_is")],
    [option("u32"), undefined, "void"],
    [udt("Asset"), "Native", { vec: [symbol("Native")] }],
    [udt("Asset"), { Token: C }, { vec: [symbol("Token"), { address: C }] }],
    [udt("Request"), { to: G, amount: "-5" }, request],
    [vec("val"), [{ u32: 1 }, true, [{ symbol: "a" }]], { vec: [{ u32: 1 }, { bool: true }, { vec: [symbol("a")] }] }],
  ])("takes form %# of a value", (type, value, json) => expect(encode(type, value)).toEqual(json));

  test.each([
    ["i128", [-(2n ** 100n), -1n, 0n, 2n, 10n]],
    ["symbol", ["B", "_", "a", "aa", "b"]],
    ["address", [G, C]],
    [vec("i32"), [[-1, 5], [1], [1, 0], [2]]],
  ])("puts %j keys in the host's order", (type, keys) => {
    const encoded = encode(
      map(type, "void"),
      keys.toReversed().map((key) => ({ key, value: null })),
    );
    expect(encoded.map.map(({ key }) => decode(type, key))).toEqual(keys);
  });

  const loop = [];
  loop.push(loop);
  test.each([
    ["u32", [-1], "f, argument x: -1 does not fit in u32"],
    ["i128", [2n ** 127n], "does not fit in i128"],
    ["i128", [1e21], "write it as a decimal string"],
    ["i128", [1.5], "expected an integer (i128), but got 1.5"],
    ["i128", [""], "expected an integer"],
    ["bytes", ["0xabc"], "in pairs"],
    [{ bytes_n: { n: 32 } }, ["0xab"], "expected 32 bytes, but got 1"],
    ["symbol", ["a b"], "a Symbol"],
    ["address", [M], "starts with G or C"],
    [vec(udt("Request")), [[{ to: "GABC", amount: 1 }]], 'f, argument x[0].to: "GABC" is not a Stellar address'],
    [udt("Request"), [{ to: G }], "amount (i128) is missing"],
    [udt("Request"), [{ to: G, amout: 1 }], "there is no amout; it takes amount, memo, to"],
    [udt("Side"), ["Hold"], "Buy (1), Sell (2)"],
    [udt("Asset"), ["Gold"], "Native, Token, Both"],
    [
      map("u32", "u32"),
      [
        [
          [1, 1],
          ["1", 2],
        ],
      ],
      "a key is repeated",
    ],
    ["val", [5], "names its type"],
    ["val", [loop], "nested 64 deep"],
    ["val", [xdr.Memo.memoText("a")], "XDR of another type"],
    ["u32", [], "Arguments of f: x (u32) is missing"],
    ["u32", [1, 2], "got 2, but it takes x"],
  ])("names what is wrong with value %#", (type, args, message) => {
    expect(() => planFor(type).encode(args)).toThrow(
      expect.objectContaining({ code: "invalid_argument", message: expect.stringContaining(message) }),
    );
  });

  test.each(["i128", "address", "symbol", "bytes", "val"])("a secret key given as %s is not echoed", (type) => {
    const secret = Keypair.fromRawEd25519Seed(Buffer.alloc(32, 1)).secret();
    expect(() => planFor(type).encode([secret])).toThrow(
      expect.objectContaining({ message: expect.not.stringContaining(secret.slice(0, 10)) }),
    );
  });
});

test("errors have their names", () => {
  expect([...compileSpec(types).errors]).toEqual([
    [1, "TooEarly"],
    [2, "Empty or Paused"],
  ]);
});

describe("events", () => {
  const read = (spec, topics, data) => {
    const { bytes, offsets } = packScVals([...topics, data].map(scVal));
    const event = { bytes, topicsAt: offsets.slice(0, -1), dataAt: offsets.at(-1) };
    const fits = spec.events.map((plan) => [plan.schema, plan.decode(event, "strkey")]);
    return fits.find(([, args]) => args);
  };
  const spec = compileSpec([
    declare.event("Paid", ["paid"], { to: "address" }, "single_value", { amount: "i128" }),
    declare.event("PaidMuxed", ["paid"], { to: "address" }, "map", { id: option("u64"), amount: "i128" }),
    declare.event("Swap", ["pool", "swap"], {}, "vec", { side: udt("Side"), amount: "i128" }),
    declare.event("Sync", ["pool", "sync"], {}, "single_value", {}),
    ...types,
  ]);
  const paid = [symbol("paid"), { address: G }];
  const five = { i128: "5" };

  test.each([
    [paid, five, ["Paid", { to: G, amount: 5n }]],
    [[...paid, { string: "native" }], five, ["Paid", { to: G, amount: 5n }]],
    [paid, record({ amount: five, id: { u64: "1" } }), ["PaidMuxed", { to: G, id: 1n, amount: 5n }]],
    [paid, record({ a: five, amount: five }), ["PaidMuxed", { to: G, id: null, amount: 5n }]],
    [[{ string: "pool" }, symbol("swap")], { vec: [{ u32: 1 }, five] }, ["Swap", { side: "Buy", amount: 5n }]],
    [[symbol("pool"), symbol("sync")], "void", ["Sync", {}]],
    [[symbol("pool"), symbol("skim")], "void", undefined],
    [[...paid, { address: C }], five, undefined],
    [[symbol("paid")], five, undefined],
    [paid, { u32: 5 }, undefined],
  ])("tells entries with shared topics apart (%#)", (topics, data, expected) => {
    expect(read(spec, topics, data)).toEqual(expected);
  });

  test("the short form types events that a contract does not declare", async () => {
    const short = await loadSpec({
      events: {
        borrow: { topics: { asset: "address", user: "Address" }, data: [{ amount: "i128" }, { d_tokens: "i128" }] },
        swap: { prefix: ["pool", "swap"], data: { path: "Option<Vec<(u32, BytesN<1>)>>" } },
        tick: { data: [{ n: "u32" }] },
        note: {},
      },
    });
    expect(read(short, [symbol("borrow"), { address: C }, { address: G }], { vec: [five, { i128: "4" }] })).toEqual([
      "borrow",
      { asset: C, user: G, amount: 5n, d_tokens: 4n },
    ]);
    const path = { vec: [{ vec: [{ u32: 1 }, { bytes: "ff" }] }] };
    expect(read(short, [symbol("pool"), symbol("swap")], record({ path }))).toEqual(["swap", { path: [[1, "0xff"]] }]);
    expect(read(short, [symbol("tick")], { u32: 1 })).toEqual(["tick", { n: 1 }]);
    expect(read(short, [symbol("tick")], { vec: [{ u32: 1 }] })).toEqual(["tick", { n: 1 }]);
    expect(read(short, [symbol("note")], five)).toEqual(["note", { data: 5n }]);
  });
});
