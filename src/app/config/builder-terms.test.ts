import { nativeToScVal } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { withTrialInText } from "./builder-terms.js";

test.each([
  ["a list", (pool) => () => [pool]],
  ["an event's member", (pool) => (state) => ({ pool, id: state.event.args.proposal.id.toString() })],
  ["a number", (pool) => (state) => [state.event.args.count * pool]],
  ["a bigint", (pool) => (state) => [state.item.amount * BigInt(pool)]],
  ["a spread", (pool) => (state) => [[...state.result, pool]]],
  ["a map", (pool) => () => [new Map([["pool", pool]])]],
  ["an ScVal", (pool) => () => [nativeToScVal(pool, { type: "u32" })]],
])("a constant from outside is part of the text of a buildArgs with %s", (_name, reading) => {
  const [three, again, four] = [3, 3, 4].map((pool) => String(withTrialInText(reading(pool))));
  expect([three === again, three === four]).toEqual([true, false]);
});

test("one that throws for the made-up window still builds real ones", () => {
  const build = withTrialInText(({ windowId }) => [windowId.split(":")[2].length]);
  expect(build({ windowId: "job:t:1000" })).toEqual([4]);
});

test("one that follows members to their end does not hang", () => {
  const build = withTrialInText(({ item }) => {
    let last = item;
    while (last.next) last = last.next;
    return [last.id];
  });
  expect(build({ item: { next: { id: 2 } } })).toEqual([2]);
});
