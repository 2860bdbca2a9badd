import { expect, test } from "vitest";
import { declare, map, tuple, udt } from "../../../test/support/specs.js";
import { compileSpec } from "./compile-spec.js";
import { declarationsOf } from "./declarations.js";

const lines = (spec) => declarationsOf(spec).map(({ kind, signature }) => `${kind} ${signature}`);

test("writes a contract out as its author would", () => {
  const spec = compileSpec([
    declare.errors("Error", { TooEarly: 1 }),
    declare.enum("Side", { Buy: 1 }),
    declare.union("Asset", { Native: [], Token: ["address"] }),
    declare.struct("Pair", { 0: "u32", 1: { bytes_n: { n: 32 } } }),
    declare.struct("Book", { orders: map("symbol", tuple("i128", "timepoint")) }),
    declare.event("Paid", ["pool", "paid"], { to: "muxed_address" }, "vec", { amount: "i128" }),
    declare.function("swap", { side: udt("Side") }, { result: { ok_type: "void", error_type: "error" } }),
  ]);
  expect(lines(spec)).toEqual([
    "function swap(side: Side) -> Result<(), Error>",
    'event Paid: topics ["pool", "paid", to: MuxedAddress], data [amount: i128]',
    "struct Pair(u32, BytesN<32>)",
    "struct Book { orders: Map<Symbol, (i128, Timepoint)> }",
    "union Asset { Native, Token(Address) }",
    "enum Side { Buy = 1 }",
    "error Error::TooEarly = 1",
  ]);
});

test("lists the catalogs too", () => {
  expect(lines({ catalog: "classic" })).toContain("operation Payment(destination: Address, asset: Asset, amount: i64)");
  expect(lines({ catalog: "stellar-asset" })).toEqual(
    expect.arrayContaining(["function balance(id: Address) -> i128", "event Fee: fee(from: Address, amount: i128)"]),
  );
});
