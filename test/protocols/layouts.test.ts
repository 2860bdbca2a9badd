import { xdr } from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import { compileSpec } from "../../src/decode/specs/compile-spec.js";
import { loadSpec } from "../../src/decode/specs/load-spec.js";
import { PROTOCOLS, withImported } from "../../src/decode/specs/protocols/protocol-spec.js";
import { account, assetEvent, contract, sc } from "../support/ledgers.js";
import { decoded, emitting, found } from "../support/selecting.js";
import { BACKSTOP_V1, BACKSTOP_V2, blendEvent, build, fields, linesOf, RESERVE_V1, struct } from "./layouts.js";

const POOL = contract("imported pool");
const imported = new Map([[POOL, compileSpec([{ function_v0: { name: "submit", inputs: [], outputs: [] } }])]]);
const ready = async (...names) =>
  Promise.all(names.map(async (protocol) => withImported(await loadSpec({ protocol }), imported)));
const EMITTERS = { Withdraw: POOL, BackstopWithdraw: BACKSTOP_V2 };
const emitted = (event) => ({ ...event, contract: EMITTERS[event.schema] ?? contract("any") });
const eventsOf = (protocol) => linesOf(protocol).map((line) => emitted(build(line)));
const reading = ({ schema, args }) => ({ schema, args });

describe.each(PROTOCOLS)("%s", (protocol) => {
  it.each(linesOf(protocol))("reads %s", async (line) => {
    const event = emitted(build(line));
    const occurrences = await found(
      { specs: await ready(protocol), select: { events: [event.name] } },
      emitting(event),
    );
    expect(occurrences.map(reading)).toEqual([reading(event)]);
  });

  it("declares no layout beyond those", async () => {
    const signature = (schema, names) => `${schema} ${names.toSorted().join()}`;
    const [{ events }] = await ready(protocol);
    const declared = events.map(({ schema, params }) => [schema, params.map(({ name }) => name)]);
    const tested = eventsOf(protocol).map(({ schema, args }) => signature(schema, Object.keys(args)));
    expect(new Set(declared.map(([schema, names]) => signature(schema, names)))).toEqual(new Set(tested));
  });

  it("passes over the other protocols' events and an asset's, without a warning", async () => {
    const others = PROTOCOLS.filter((other) => other !== protocol).flatMap(eventsOf);
    const ofAsset = assetEvent("set_admin", [account("old")], sc.address(account("new")));
    expect(await found({ specs: await ready(protocol) }, emitting(...others, ofAsset))).toEqual([]);
  });
});

it("reads each event as its own protocol's when all three are given", async () => {
  const events = PROTOCOLS.flatMap(eventsOf);
  const occurrences = await found({ specs: await ready(...PROTOCOLS) }, emitting(...events));
  expect(occurrences.map(reading)).toEqual(events.map(reading));
});

it("fails a filter on the amount of a withdrawal whose contract it does not know, and says what to list", async () => {
  const withdrawals = [POOL, contract("either")].map((id) => ({ ...blendEvent("Withdraw"), contract: id }));
  const filters = ["args.amount > 0", "args.d_tokens_minted > 0", 'schema == "Withdraw" && args.amount > 0'];
  const specs = await ready("blend");
  const { matches, problems } = await decoded(
    filters.map((where) => ({ specs, where })),
    emitting(...withdrawals),
  );
  expect(matches.map(({ subscriptionId, occurrence }) => [subscriptionId, occurrence.address])).toEqual([
    ["s0", POOL],
    ["s2", POOL],
  ]);
  const reason = expect.stringMatching(`${contract("either")} has no args.amount.*List it in \`addresses\``);
  expect(problems).toMatchObject([{ kind: "where-error", subscriptionId: "s0", reason }]);
});

it("names the amounts of a Blend withdrawal only if it knows a pool from a backstop, whose bytes are the same", async () => {
  const [first, user] = [contract("asset or pool"), account("user")];
  const topics = [sc.symbol("withdraw"), sc.address(first), sc.address(user)];
  const data = sc.vec(sc.i128(5n), sc.i128(7n));
  const events = [POOL, contract("either"), BACKSTOP_V1, BACKSTOP_V2].map((id) => ({ contract: id, topics, data }));
  const ofBackstop = { schema: "BackstopWithdraw", args: { pool: first, from: user, shares: 5n, amount: 7n } };
  expect((await found({ specs: await ready("blend") }, emitting(...events))).map(reading)).toEqual([
    { schema: "Withdraw", args: { asset: first, from: user, amount: 5n, b_tokens_burnt: 7n } },
    { schema: "PoolOrBackstopWithdraw", args: { asset_or_pool: first, from: user, values: [5n, 7n] } },
    ofBackstop,
    ofBackstop,
  ]);
});

it("reads the reserve of a Blend v1 pool, which has no cap", async () => {
  const event = emitted(blendEvent("QueueSetReserve", { config: struct(fields(RESERVE_V1)) }));
  const [{ args }] = await found({ specs: await ready("blend") }, emitting(event));
  expect(args.config).toEqual({ ...event.args.config, supply_cap: null, enabled: null });
});

it.each([
  ["withdraw", "is listed", { addresses: [contract("pool")], events: ["withdraw"] }],
  ["bad_debt", "is not listed, since the name is Blend's own", { events: ["bad_debt"] }],
])("tells of a %s that does not fit if its contract %s", async (name, _, select) => {
  const changed = { contract: contract("pool"), topics: [sc.symbol(name)], data: sc.u32(1) };
  const { matches, problems } = await decoded([{ specs: await ready("blend"), select }], emitting(changed));
  expect(matches).toMatchObject([{ occurrence: { name, schema: null } }]);
  expect(problems).toMatchObject([{ misfit: { contractId: contract("pool") } }]);
});

// A deposit into a constant-product pool in mainnet ledger 53158643, as Stellar-Index/StellarIndex recorded it.
it("puts Aquarius's shares before the amounts: in a real deposit they are the amounts' geometric mean", async () => {
  const [data, ...topics] = [
    "AAAAEAAAAAEAAAADAAAACgAAAAAAAAAAAAAARdlkuAAAAAAKAAAAAAAAAAAAAAK6fe8wAAAAAAoAAAAAAAAAAAAAAAb8I6wA",
    "AAAADwAAABFkZXBvc2l0X2xpcXVpZGl0eQAAAA==",
    "AAAAEgAAAAEohS9owZhIjjRvsSEu1QKQU3Ycwk9FM5LjU5ggGwgl5w==",
    "AAAAEgAAAAH11jazyNfMbuETxJua4J17ahzuszBS8wEhqdKJ5mYnUw==",
  ].map((text) => xdr.ScVal.fromXdr(text, "base64"));
  const [{ args }] = await found({ specs: await ready("aquarius") }, emitting({ contract: contract(1), topics, data }));
  expect(args.share_amount ** 2n).toBe(args.amount_a * args.amount_b);
  expect(args.share_amount).toBe(300_000_000_000n);
});
