import { xdr } from "@stellar/stellar-sdk";
import fc from "fast-check";
import { expect, test } from "vitest";
import { account, sc } from "../../../../test/support/ledgers.js";
import { planEventFilters } from "./event-filters.js";

const symbol = (name) => xdr.ScVal.scvSymbol(name).toXdr("base64");
const string = (name) => xdr.ScVal.scvString(name).toXdr("base64");
const contracts = (count) => Array.from({ length: count }, (_, index) => `C${index}`);

test("contracts go 25 to a request, five to a filter", () => {
  const sizes = planEventFilters([{ contractIds: contracts(31) }]).map((filters) =>
    filters.map(({ contractIds }) => contractIds.length),
  );
  expect(sizes).toEqual([
    [5, 5, 5, 5, 5],
    [5, 1],
  ]);
});

test("with no address there is one filter, by type", () => {
  expect(planEventFilters([{}, { contractIds: ["C1"] }])).toEqual([[{ type: "contract,system" }]]);
  expect(planEventFilters([{ contractIds: contracts(501) }])).toEqual([[{ type: "contract,system" }]]);
  expect(planEventFilters([])).toEqual([]);
});

test("a name is asked for as a Symbol and as a String, with any further topics", () => {
  expect(planEventFilters([{ contractIds: ["C1"], names: ["transfer"] }])).toEqual([
    [
      {
        contractIds: ["C1"],
        topics: [
          [symbol("transfer"), "**"],
          [string("transfer"), "**"],
        ],
      },
    ],
  ]);
});

test("a second topic is asked for after any first one", () => {
  const [[{ topics }]] = planEventFilters([{ names: ["swap"], secondTopics: ["swap"] }]);
  expect(topics).toEqual([
    [symbol("swap"), "**"],
    [string("swap"), "**"],
    ["*", symbol("swap"), "**"],
    ["*", string("swap"), "**"],
  ]);
});

test("an account is asked for in each topic that may hold it, and a crowd's events by their name", () => {
  const patternsFor = (count) => {
    const parties = { addresses: Array.from({ length: count }, (_, index) => account(index)), topics: [1, 2, 3] };
    return planEventFilters([{ parties, names: ["mint"] }]).map((filters) => filters.flatMap(({ topics }) => topics));
  };
  const party = sc.address(account(0)).toXdr("base64");
  expect(patternsFor(1)).toEqual([
    [
      ["*", party, "**"],
      ["*", "*", party, "**"],
      ["*", "*", "*", party, "**"],
    ],
  ]);
  expect(patternsFor(33).map(({ length }) => length)).toEqual([25, 25, 25, 24]);
  expect(patternsFor(34)).toEqual([
    [
      [symbol("mint"), "**"],
      [string("mint"), "**"],
    ],
  ]);
});

test("every plan is within the node's limits, of one shape a request, and lets through whatever is needed", () => {
  const names = [...Array.from({ length: 14 }, (_, index) => `name_${index}`), "not a symbol", "é"];
  const need = fc.record(
    {
      contractIds: fc.subarray(contracts(40), { minLength: 1 }),
      names: fc.subarray(names, { minLength: 1, maxLength: 6 }),
    },
    { requiredKeys: [] },
  );
  const asString = new Map(names.map((name) => [name, string(name)]));
  fc.assert(
    fc.property(fc.array(need, { maxLength: 4 }), (needs) => {
      const requests = planEventFilters(needs);
      for (const filters of requests) {
        const sizes = filters.flatMap((filter) => [filter.contractIds?.length ?? 1, filter.topics?.length ?? 1]);
        expect([filters.length, ...sizes].every((size) => size >= 1 && size <= 5)).toBe(true);
        expect(new Set(filters.map((filter) => Object.keys(filter).join())).size).toBe(1);
      }
      const passes = (id, name) =>
        requests
          .flat()
          .some(
            ({ contractIds, topics }) =>
              (contractIds?.includes(id) ?? true) && (topics?.some(([first]) => first === asString.get(name)) ?? true),
          );
      for (const { contractIds = ["other"], names: wanted = ["other"] } of needs) {
        expect(contractIds.every((id) => wanted.every((name) => passes(id, name)))).toBe(true);
      }
    }),
    { seed: 5, numRuns: 200 },
  );
});
