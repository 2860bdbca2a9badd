// The events of Aquarius: its constant-product, stableswap and concentrated pools, its router and its fee collectors.
// They follow AquaToken/soroban-amm at 1800c38, 18f6bc5, 1c1b3a2, b15f0b3 and 5f9e1b6. Newer events, such as those of
// gauges and concentrated pools, follow copies of the source whose commits are not known. `deposit_liquidity` is
// checked against one mainnet event that Stellar-Index/StellarIndex recorded. `set_rewards_state`, `rewards_gauge_add`
// and `rewards_gauge_remove` are left out, since their present layouts could not be checked.
import { bare, compileProtocol, eventsOf, tuple } from "./layout.js";

const event = eventsOf("");
const router = eventsOf("Router");

/** A pool has two to four tokens. Each adds a topic, and an amount after the shares. */
function liquidityEvents(name: string) {
  return ["ab", "abc", "abcd"].map((letters) => {
    const each = (prefix: string, type: string) =>
      Object.fromEntries(letters.split("").map((letter) => [`${prefix}_${letter}`, type]));
    return event(name, each("token", "address"), tuple({ share_amount: "i128", ...each("amount", "i128") }));
  });
}

const swapped = { token_in: "address", token_out: "address" };
const tokens = { tokens: "Vec<address>" };
const routed = { ...tokens, user: "address" };
const rewarded = { reward_token: "address", user: "address" };
const token = { token: "address" };
const role = { role: "symbol" };
const admins = {
  rewards_admin: "address",
  operations_admin: "address",
  pause_admin: "address",
  emergency_pause_admins: "Vec<address>",
};

export const spec = compileProtocol([
  event("trade", { ...swapped, user: "address" }, tuple({ in_amount: "i128", out_amount: "i128", fee_amount: "i128" })),
  event("update_reserves", {}, bare({ reserves: "Vec<i128>" })),
  event("reserves_sync", token, tuple({ old_reserve: "i128", new_reserve: "i128" })),
  ...liquidityEvents("deposit_liquidity"),
  ...liquidityEvents("withdraw_liquidity"),
  event("claim_reward", rewarded, tuple({ amount: "i128" })),
  event("set_rewards_config", {}, tuple({ expired_at: "u64", tps: "u128" })),
  event("rewards_gauge_claim", rewarded, tuple({ amount: "u128" })),
  event(
    "rewards_gauge_schedule_reward",
    { reward_token: "address" },
    tuple({ start_at: "u64", expired_at: "u64", tps: "u128" }),
  ),
  event("claim_protocol_fee", token, tuple({ destination: "address", amount: "i128" })),
  ...["deposit", "swap", "claim", "gauges_claim"].flatMap((what) => [event(`kill_${what}`), event(`unkill_${what}`)]),

  // Only of stableswap pools.
  event("commit_new_fee", {}, tuple({ new_fee: "u32" })),
  event("apply_new_fee", {}, tuple({ new_fee: "u32" })),
  event("revert_new_parameters"),
  event("ramp_a", {}, tuple({ future_a: "u128", future_a_time: "u64" })),
  event("stop_ramp_a", {}, tuple({ current_a: "u128" })),

  // Only of concentrated pools. They declare `claim_fees` themselves, with these names.
  event("pool_state", {}, tuple({ sqrt_price_x96: "u256", tick: "i32", liquidity: "i128" })),
  event(
    "position_update",
    { user: "address" },
    tuple({ tick_lower: "i32", tick_upper: "i32", liquidity_delta: "i128" }),
  ),
  event(
    "claim_fees",
    { owner: "address", token0: "address", token1: "address" },
    tuple({ amount0: "i128", amount1: "i128" }),
  ),

  router("swap", routed, tuple({ pool: "address", ...swapped, in_amount: "u128", out_amount: "u128" })),
  router("deposit", routed, tuple({ pool: "address", amounts: "Vec<u128>", share_amount: "u128" })),
  router("withdraw", routed, tuple({ pool: "address", share_amount: "u128", amounts: "Vec<u128>" })),
  router("claim", routed, tuple({ pool: "address", reward_token: "address", amount: "u128" })),
  router(
    "add_pool",
    tokens,
    tuple({ pool: "address", pool_type: "symbol", pool_index: "BytesN<32>", init_args: "Vec<Val>" }),
  ),
  router("config_rewards", tokens, tuple({ pool: "address", tps: "u128", expired_at: "u64" })),
  router("pool_gauge_switch_token", token, tuple({ enabled: "bool" })),

  // Of pools and the router alike.
  event("set_protocol_fee", {}, tuple({ fraction: "u32" })),
  event("commit_transfer_ownership", role, tuple({ new_address: "address" })),
  event("apply_transfer_ownership", role, tuple({ new_address: "address" })),
  event("revert_transfer_ownership", role),
  event("set_privileged_addrs", {}, tuple(admins)),
  event("set_privileged_addrs", {}, tuple({ ...admins, system_fee_admin: "address" })),
  event("commit_upgrade", {}, bare({ new_wasms: "Vec<BytesN<32>>" })),
  event("apply_upgrade", {}, bare({ new_wasms: "Vec<BytesN<32>>" })),
  event("revert_upgrade"),
  event("enable_emergency_mode"),
  event("disable_emergency_mode"),

  // Of the contracts through which a wallet takes a fee on the swaps that it routes.
  event("charge_provider_fee", {}, tuple({ ...token, amount: "u128" })),
]);
