import { describe, expect, test } from "vitest";
import { folderOf, storeObjects } from "../../test/support/exports.js";
import { account, buildLedger, call, contract, sc } from "../../test/support/ledgers.js";
import { decoded, emitting, found } from "../../test/support/selecting.js";
import { monitorSchema } from "../watch/monitors/monitor-schema.js";
import { scan } from "../watch/scan/scan.js";
import { createDecoder } from "./decoder.js";
import { loadSpec } from "./specs/load-spec.js";

const [pool, stranger] = ["pool", "stranger"].map(contract);
const pair = (name, data = sc.u32(1)) => ({
  contract: pool,
  topics: [sc.string("SoroswapPair"), sc.symbol(name)],
  data,
});
const borrow = (data, emitter = pool) => ({ contract: emitter, topics: [sc.symbol("borrow")], data });
const input = {
  events: { borrow: { data: [{ amount: "i128" }] }, Swapped: { prefix: ["SoroswapPair", "swap"], data: "u32" } },
};
const specs = [await loadSpec(input)];
const schemas = ({ matches }) => matches.map(({ occurrence }) => occurrence.schema);

describe("a name that is a second topic", () => {
  const events = emitting(pair("sync"), pair("swap"), { contract: pool, topics: [sc.u32(1), sc.symbol("swap")] });
  const select = { events: ["swap"] };

  test("selects the event, typed or raw", async () => {
    expect(await found({ select }, events)).toMatchObject([
      { name: "SoroswapPair", args: { topics: ["SoroswapPair", "swap"] } },
    ]);
    expect(await found({ select, specs }, events)).toMatchObject([{ schema: "Swapped", args: { data: 1 } }]);
  });

  test("does not for a trigger, whose meaning is fixed", async () => {
    expect(await found({ select, exact: true }, events)).toEqual([]);
  });
});

describe("a spec that is given for a listed contract", () => {
  const select = { addresses: [pool] };
  const activity = [{ operations: [call(pool, "submit")], events: [[borrow(sc.i128(1n)), pair("sync")]] }];

  test("hides nothing that it leaves undeclared", async () => {
    expect((await found({ select, specs }, activity)).map(({ name, schema }) => [name, schema])).toEqual([
      ["submit", null],
      ["borrow", "borrow"],
      ["SoroswapPair", null],
    ]);
    expect(await found({ select: { ...select, events: ["sync"] }, specs }, activity)).toHaveLength(1);
  });

  test.each([
    ["borow", "Did you mean borrow?"],
    ["Swapped", "Did you mean SoroswapPair?"],
  ])("still refuses %s, which is one of its own names gone wrong", async (name, advice) => {
    await expect(decoded([{ select: { ...select, events: [name] }, specs }])).rejects.toThrow(advice);
  });
});

describe("an event that no longer fits a supplied spec", () => {
  const changed = emitting(borrow(sc.i128(1n)), borrow(sc.u32(2)), borrow(sc.u32(3)), pair("sync"));

  test.each([[[pool]], [undefined]])(
    "is read raw, or left to a filter, and told of once (addresses: %j)",
    async (addresses) => {
      const subscription = { specs, select: { events: ["borrow"], addresses } };
      const told = [{ misfit: { contractId: pool, listed: Boolean(addresses), declared: "borrow(amount: i128)" } }];
      const plain = await decoded([subscription], changed);
      expect([schemas(plain), plain.problems]).toMatchObject([["borrow", null, null], told]);
      const filtered = await decoded([{ ...subscription, where: "args.amount > 0" }], changed);
      expect([schemas(filtered), filtered.problems]).toMatchObject([["borrow"], told]);
    },
  );

  test("is not raw if every token has such an event, unless its contract is listed", async () => {
    const nft = [await loadSpec({ events: { mint: { data: [{ token_id: "u32" }] } } })];
    const minted = emitting({ contract: pool, topics: [sc.symbol("mint")], data: sc.symbol("other") });
    expect(schemas(await decoded([{ specs: nft }], minted))).toEqual([]);
    const listed = { specs: nft, select: { events: ["mint"], addresses: [pool] } };
    expect(schemas(await decoded([listed], minted))).toEqual([null]);
  });

  test("opens no window for a trigger, and is told of", async () => {
    const result = await decoded([{ specs, select: { events: ["borrow"], addresses: [pool] }, exact: true }], changed);
    expect([schemas(result), result.problems.length]).toEqual([["borrow"], 1]);
  });

  test("is told of once in a scan, however many contracts imitate it", async () => {
    const ledgers = [10, 11, 12].map((sequence) =>
      buildLedger({
        sequence,
        transactions: emitting(borrow(sc.u32(1), stranger), borrow(sc.u32(1), contract(sequence))),
      }),
    );
    const problems = [];
    const options = { paths: [folderOf(storeObjects(ledgers))], specs: [input], onProblem: (it) => problems.push(it) };
    let count = 0;
    for await (const _ of scan(options)) count++;
    expect([count, problems]).toMatchObject([6, [{ reason: expect.stringContaining(`${stranger} does not follow`) }]]);
  });

  test("has a counterpart in a call that succeeded, and not in one that failed", async () => {
    const spec = await loadSpec({ function_v0: { name: "submit", inputs: [{ name: "n", type: "u32" }], outputs: [] } });
    const subscription = { specs: [spec], select: { addresses: [pool] }, includeFailed: true };
    const submitting = (failed) => decoded([subscription], [{ operations: [call(pool, "submit")], failed }]);
    expect((await submitting(false)).problems).toMatchObject([{ misfit: { declared: "submit(n: u32)" } }]);
    expect((await submitting(true)).problems).toEqual([]);
  });
});

describe("an event whose name has moved to the second topic", () => {
  const user = account("user");
  const moved = (name) =>
    emitting({ contract: pool, topics: [sc.symbol("Vault"), sc.symbol(name), sc.address(user)], data: sc.i128(1n) });
  const told = [{ misfit: { contractId: pool, declared: "borrow(amount: i128)" } }];
  const where = "args.amount > 0";

  test.each([[[pool]], [[user]], [undefined]])("is a misfit of a supplied spec (addresses: %j)", async (addresses) => {
    const subscription = { specs, select: { events: ["borrow"], addresses } };
    const plain = await decoded([subscription], moved("borrow"));
    expect([schemas(plain), plain.problems]).toMatchObject([[null], told]);
    const filtered = await decoded([{ ...subscription, where }], moved("borrow"));
    expect([schemas(filtered), filtered.problems]).toMatchObject([[], told]);
  });

  test("is told of under an imported spec if a filter may lose it", async () => {
    const subscription = {
      contractSpecs: new Map([[pool, specs[0]]]),
      select: { events: ["borrow"], addresses: [pool] },
    };
    const plain = await decoded([subscription], moved("borrow"));
    expect([schemas(plain), plain.problems]).toEqual([[null], []]);
    expect((await decoded([{ ...subscription, where }], moved("borrow"))).problems).toMatchObject(told);
  });

  test("is not raw under a token's name, and opens no window", async () => {
    const nft = [await loadSpec({ events: { mint: { data: [{ token_id: "u32" }] } } })];
    expect(schemas(await decoded([{ specs: nft }], moved("mint")))).toEqual([]);
    expect(schemas(await decoded([{ specs, exact: true }], moved("borrow")))).toEqual([]);
  });

  test("is asked of the node", async () => {
    const { needs } = await createDecoder([{ id: "m", specs, select: { events: ["borrow"] } }], {
      networkPassphrase: "",
    });
    expect(needs.events).toEqual([{ names: ["borrow"], secondTopics: ["borrow"] }]);
  });
});

test.each([
  [{ events: ["Swapped"] }, specs[0], "its event is selected as SoroswapPair"],
  [{ events: ["swap"] }, { catalog: "stellar-asset" }, "an asset has no event swap"],
  [{ functions: ["pay"] }, { catalog: "stellar-asset" }, "there is no function pay"],
  [{ events: ["undeclared"] }, specs[0], undefined],
  [{ events: ["swap", "mint"] }, { catalog: "stellar-asset" }, undefined],
  [{ events: ["swap"], addresses: [pool, account("bob")] }, { catalog: "stellar-asset" }, undefined],
])("%j is held against the contract's own spec (%#)", async (names, spec, reason) => {
  const { warnings } = await decoded([
    { select: { addresses: [pool], ...names }, contractSpecs: new Map([[pool, spec]]) },
  ]);
  const objections = warnings.filter(({ cannotMatch }) => cannotMatch).map(({ message }) => message);
  expect(objections).toEqual(reason ? [expect.stringContaining(reason)] : []);
});

test("a monitor keeps its topics as a list, whose order survives a tool that sorts keys", () => {
  const spec = { events: { paid: { topics: { to: "address", from: "address" } } } };
  const { spec: kept } = monitorSchema.parse({ id: "m", network: "local", spec });
  expect(kept).toEqual({ events: { paid: { topics: [{ to: "address" }, { from: "address" }] } } });
});
