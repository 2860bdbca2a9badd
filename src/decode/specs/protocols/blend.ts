// The events of Blend v1 and v2. Where the versions differ, both layouts have one schema and the same field names.
// v2 follows blend-capital/blend-contracts-v2 at a781087 and 98b4d9d, with later changes from the forks
// mootz12/blend-contracts-v2 at 0b9daba and Templar-Protocol/blend-contracts-v2 at 07a2087.
// v1 follows blend-capital/blend-contracts at 3a9f959, 35c68b3 and 027c8c6, and the pool's parser in
// blend-capital/blend-sdk-js at feb9682.
import type { EventView } from "../../../chain/ledger/views.js";
import type { ContractSpec, Spec } from "../spec.js";
import { bare, compileProtocol, eventsOf, map, struct, tuple } from "./layout.js";
import type { ProtocolSpec } from "./protocol-spec.js";

/** Of v1 and v2. Neither can be upgraded. */
const MAINNET_BACKSTOPS = [
  "CAO3AGAMZVRMHITL36EJ2VZQWKYRPWMQAPDQD5YEOF3GIF7T44U4JAL3",
  "CAQQR5SWBXKIGZKPBZDH3KM5GQ5GUTPKB7JAFCINLZBC5WXPJKRG3IM7",
];

const pool = eventsOf("");
const backstop = eventsOf("Backstop");
const poolOrBackstop = eventsOf("PoolOrBackstop");
const emitter = eventsOf("Emitter");
const factory = eventsOf("Factory");

const position = { asset: "address", from: "address" };
const auction = { auction_type: "u32", user: "address" };
const fill = { filler: "address", fill_percent: "i128" };
const admin = { admin: "address" };
const poolSettings = { backstop_take_rate: "u32", max_positions: "u32" };
const stake = { pool: "address", from: "address" };
const backstopSwap = map({ new_backstop: "address", new_backstop_token: "address", unlock_time: "u64" });

const layouts = compileProtocol([
  pool("supply", position, tuple({ amount: "i128", b_tokens_minted: "i128" })),
  pool("withdraw", position, tuple({ amount: "i128", b_tokens_burnt: "i128" })),
  pool("supply_collateral", position, tuple({ amount: "i128", b_tokens_minted: "i128" })),
  pool("withdraw_collateral", position, tuple({ amount: "i128", b_tokens_burnt: "i128" })),
  pool("borrow", position, tuple({ amount: "i128", d_tokens_minted: "i128" })),
  pool("repay", position, tuple({ amount: "i128", d_tokens_burnt: "i128" })),
  pool("claim", { from: "address" }, tuple({ reserve_token_ids: "Vec<u32>", amount: "i128" })),
  pool("reserve_emission_update", {}, tuple({ res_token_id: "u32", eps: "u64", expiration: "u64" })),
  pool("set_admin", admin, bare({ new_admin: "address" })),
  pool("set_status", admin, bare({ status: "u32" })),
  // Without an admin, it comes from `update_status`, which anyone may call.
  pool("set_status", {}, bare({ status: "u32" })),
  pool("queue_set_reserve", admin, tuple({ asset: "address", config: "ReserveConfig" })),
  pool("cancel_set_reserve", admin, bare({ asset: "address" })),
  pool("set_reserve", {}, tuple({ asset: "address", index: "u32" })),

  // Only in v2.
  pool("flash_loan", { ...position, contract: "address" }, tuple({ amount: "i128", d_tokens_minted: "i128" })),
  pool("new_auction", auction, tuple({ percent: "u32", auction_data: "AuctionData" })),
  pool("fill_auction", auction, tuple({ ...fill, filled_auction_data: "AuctionData" })),
  pool("delete_auction", auction),
  pool("bad_debt", { user: "address", asset: "address" }, bare({ d_tokens: "i128" })),
  pool("defaulted_debt", { asset: "address" }, bare({ d_tokens_burnt: "i128" })),
  pool("update_pool", admin, tuple({ ...poolSettings, min_collateral: "i128" })),
  pool("gulp", { asset: "address" }, bare({ token_delta: "i128" })),
  // The backstop of v1 emits this one too, with the same meaning.
  pool("gulp_emissions", {}, bare({ amount: "i128" })),

  // Only in v1.
  pool("new_liquidation_auction", { user: "address" }, bare({ auction_data: "AuctionData" })),
  pool("new_auction", { auction_type: "u32" }, bare({ auction_data: "AuctionData" })),
  pool("fill_auction", { user: "address", auction_type: "u32" }, tuple(fill)),
  pool("delete_liquidation_auction", { user: "address" }),
  pool("bad_debt", { user: "address" }, tuple({ asset: "address", d_tokens: "i128" })),
  pool("update_pool", admin, tuple(poolSettings)),
  pool("update_emissions", {}, bare({ amount: "i128" })),

  backstop("deposit", stake, tuple({ amount: "i128", shares: "i128" })),
  backstop("queue_withdrawal", stake, tuple({ shares: "i128", expiration: "u64" })),
  backstop("dequeue_withdrawal", stake, bare({ shares: "i128" })),
  backstop("withdraw", stake, tuple({ shares: "i128", amount: "i128" })),
  backstop("claim", { from: "address" }, bare({ amount: "i128" })),
  backstop("draw", { pool: "address" }, tuple({ to: "address", amount: "i128" })),
  backstop("donate", stake, bare({ amount: "i128" })),
  // Only in v2.
  backstop("distribute", {}, bare({ amount: "i128" })),
  backstop("gulp_emissions", { pool: "address" }, tuple({ backstop_emissions: "i128", pool_emissions: "i128" })),
  backstop("rw_zone_add", {}, tuple({ to_add: "address", to_remove: "Option<address>" })),
  backstop("rw_zone_remove", {}, bare({ to_remove: "address" })),
  // Only in v1.
  backstop("rw_zone", {}, tuple({ to_add: "address", to_remove: "address" })),

  poolOrBackstop("withdraw", { asset_or_pool: "address", from: "address" }, bare({ values: "(i128, i128)" })),

  emitter("distribute", {}, tuple({ backstop: "address", amount: "i128" })),
  emitter("q_swap", {}, backstopSwap),
  emitter("del_swap", {}, backstopSwap),
  emitter("swap", {}, backstopSwap),
  emitter("drop", {}, bare({ list: "Vec<(address, i128)>" })),

  factory("deploy", {}, bare({ pool: "address" })),

  struct("AuctionData", { bid: "Map<address, i128>", lot: "Map<address, i128>", block: "u32" }),
  struct("ReserveConfig", {
    index: "u32",
    decimals: "u32",
    c_factor: "u32",
    l_factor: "u32",
    util: "u32",
    max_util: "u32",
    r_base: "u32",
    r_one: "u32",
    r_two: "u32",
    r_three: "u32",
    reactivity: "u32",
    // Version 1 lacks these two.
    supply_cap: "Option<i128>",
    enabled: "Option<bool>",
  }),
]);

const UNKNOWN_ROLE =
  "nothing tells whether the contract is a Blend pool or a backstop. List it in `addresses`, with a node to ask for its spec";

/**
 * A pool's `withdraw` and a backstop's have the same types, and their amounts are the other way round:
 * `[asset, from] (tokens, shares)` and `[pool, from] (shares, tokens)`. Only the emitting contract tells them apart,
 * so the amounts of a contract that is not known to be either are left unnamed.
 */
function forContracts(imported: ReadonlyMap<string, Spec>): ContractSpec {
  const pools = new Set(declaring("submit", imported));
  const backstops = new Set([...MAINNET_BACKSTOPS, ...declaring("queue_withdrawal", imported)]);
  const conditions = new Map<string, (event: EventView) => boolean>([
    ["Withdraw", ({ contractId }) => pools.has(contractId) && !backstops.has(contractId)],
    ["BackstopWithdraw", ({ contractId }) => backstops.has(contractId)],
    ["PoolOrBackstopWithdraw", ({ contractId }) => !pools.has(contractId) && !backstops.has(contractId)],
    // An asset contract's `set_admin` differs only by a third topic, which a spec's entry would pass over.
    ["SetAdmin", ({ topicsAt }) => topicsAt.length === 2],
  ]);
  const events = layouts.events.map((plan): typeof plan => {
    const holds = conditions.get(plan.schema);
    if (!holds) return plan;
    const standIn = plan.schema === "PoolOrBackstopWithdraw" && { standsInBecause: UNKNOWN_ROLE };
    return { ...plan, ...standIn, decode: (event, format) => (holds(event) ? plan.decode(event, format) : undefined) };
  });
  return { ...layouts, events };
}

/** The contracts that have a function of this name. */
function declaring(functionName: string, imported: ReadonlyMap<string, Spec>): string[] {
  const hasIt = (own: Spec) => "functions" in own && own.functions.some(({ name }) => name === functionName);
  return [...imported].flatMap(([contractId, own]) => (hasIt(own) ? contractId : []));
}

export const spec: ProtocolSpec = {
  ...forContracts(new Map()),
  withImported: (imported) => (imported.size > 0 ? forContracts(imported) : spec),
};
