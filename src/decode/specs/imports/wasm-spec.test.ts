import { xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { words, writeOpaque } from "../values/scval-writer.js";
import { sectionEntries } from "./wasm-spec.js";

/** An enum with no cases. Its entry's kind is 3. */
const entry = (doc, name) =>
  Buffer.concat([writeOpaque(3, doc), words(0), writeOpaque(0, Buffer.from(name)).subarray(4), words(0)]);

test("every byte of a string is spelt as the SDK spells it", () => {
  const bytes = entry(Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)), "Kind");
  expect(sectionEntries(bytes, "it")).toEqual([xdr.ScSpecEntry.fromXdr(bytes).toJson()]);
});

test("a type's name may have 1,024 bytes, and no more", () => {
  const named = (size) => sectionEntries(entry(Buffer.alloc(0), "n".repeat(size)), "it");
  expect(named(1024)).toMatchObject([{ udt_enum_v0: { name: "n".repeat(1024) } }]);
  expect(() => named(1025)).toThrow("over the limit of 1024");
});
