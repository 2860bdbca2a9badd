import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatAddress, parseAddress } from "../../chain/xdr/address.js";
import { AddressSet, MAX_LISTED, unpack } from "./address-set.js";

/** Accounts, contracts with the same bytes, and M addresses of those accounts, one with the id 0. */
function addressOf(number) {
  const key = createHash("sha256")
    .update(`${number >> 2}`)
    .digest();
  if (number % 4 < 2) return { kind: number % 4 === 0 ? "account" : "contract", payload: key };
  return { kind: "muxed", payload: Buffer.concat([key, Buffer.of(0, 0, 0, 0, 0, 0, 0, number % 2)]) };
}

function setOf(numbers) {
  const set = new AddressSet();
  for (const number of numbers) set.add(addressOf(number));
  return set;
}

const textsIn = (packed) => Array.from(unpack(packed), (address) => formatAddress(address)).sort();

test("it holds what a plain set would, through any additions and removals", () => {
  const step = fc.tuple(fc.boolean(), fc.array(fc.nat(199), { maxLength: 40, size: "max" }));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 30, size: "max" }), (steps) => {
      const set = new AddressSet();
      const model = new Set();
      for (const [adds, numbers] of steps) {
        set[adds ? "addPacked" : "removePacked"](setOf(numbers).packed);
        for (const number of numbers) model[adds ? "add" : "delete"](number);
      }
      const all = Array.from({ length: 200 }, (_, number) => number);
      for (const each of [set, new AddressSet(structuredClone(set.share()))]) {
        expect(all.filter((number) => each.has(addressOf(number)))).toEqual(all.filter((number) => model.has(number)));
      }
      const absent = all.filter((number) => !model.has(number));
      expect(set.filterPacked(setOf(all).packed, false)).toEqual(setOf(absent).packed);
      expect(textsIn(set.packed)).toEqual([...model].map((number) => formatAddress(addressOf(number))).sort());
    }),
    { seed: 17, numRuns: 100 },
  );
});

test("it takes a million addresses, and refuses one more", () => {
  const set = new AddressSet();
  const payload = Buffer.alloc(40);
  const muxed = (id) => {
    payload.writeInt32BE(id, 36);
    return { kind: "muxed", payload };
  };
  for (let id = 0; id < MAX_LISTED; id++) set.add(muxed(id));
  set.add(muxed(7));
  expect(set.size).toBe(1_000_000);
  expect([0, 999_999, 1_000_000].map((id) => set.has(muxed(id)))).toEqual([true, true, false]);
  expect(() => set.add(muxed(MAX_LISTED))).toThrow("at most 1,000,000 addresses");
});

test("it refuses an address that is no party", () => {
  const pool = parseAddress("LA7QYNF7SOWQ3GLR2BGMZEHXAVIRZA4KVWLTJJFC7MGXUA74P7UJUPJN");
  expect(() => new AddressSet().add(pool)).toThrow("A list holds G, M and C addresses");
});
