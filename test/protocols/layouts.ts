// Each event as its protocol's source publishes it, built with the SDK. A line is `Schema: topics -> data`.
// The first topic is fixed, or two in quotes: a String and a Symbol. Data is `(a tuple)`, `{a struct}`, bare, or nothing.
// A field is `name:type`, or `name` alone for an Address.
import { nativeToScVal, xdr } from "@stellar/stellar-sdk";
import { contract, sc } from "../support/ledgers.js";
import { scVal } from "../support/oracle-values.js";

export const LAYOUTS = {
  blend: `
    Supply: supply asset from -> (amount:i128 b_tokens_minted:i128)
    Withdraw: withdraw asset from -> (amount:i128 b_tokens_burnt:i128)
    SupplyCollateral: supply_collateral asset from -> (amount:i128 b_tokens_minted:i128)
    WithdrawCollateral: withdraw_collateral asset from -> (amount:i128 b_tokens_burnt:i128)
    Borrow: borrow asset from -> (amount:i128 d_tokens_minted:i128)
    Repay: repay asset from -> (amount:i128 d_tokens_burnt:i128)
    FlashLoan: flash_loan asset from contract -> (amount:i128 d_tokens_minted:i128)
    Claim: claim from -> (reserve_token_ids:u32[] amount:i128)
    Gulp: gulp asset -> token_delta:i128
    GulpEmissions: gulp_emissions -> amount:i128
    UpdateEmissions: update_emissions -> amount:i128
    ReserveEmissionUpdate: reserve_emission_update -> (res_token_id:u32 eps:u64 expiration:u64)
    NewAuction: new_auction auction_type:u32 user -> (percent:u32 auction_data:auction)
    NewAuction: new_auction auction_type:u32 -> auction_data:auction
    NewLiquidationAuction: new_liquidation_auction user -> auction_data:auction
    FillAuction: fill_auction auction_type:u32 user -> (filler fill_percent:i128 filled_auction_data:auction)
    FillAuction: fill_auction user auction_type:u32 -> (filler fill_percent:i128)
    DeleteAuction: delete_auction auction_type:u32 user ->
    DeleteLiquidationAuction: delete_liquidation_auction user ->
    BadDebt: bad_debt user asset -> d_tokens:i128
    BadDebt: bad_debt user -> (asset d_tokens:i128)
    DefaultedDebt: defaulted_debt asset -> d_tokens_burnt:i128
    SetAdmin: set_admin admin -> new_admin
    SetStatus: set_status admin -> status:u32
    SetStatus: set_status -> status:u32
    UpdatePool: update_pool admin -> (backstop_take_rate:u32 max_positions:u32 min_collateral:i128)
    UpdatePool: update_pool admin -> (backstop_take_rate:u32 max_positions:u32)
    QueueSetReserve: queue_set_reserve admin -> (asset config:reserve)
    CancelSetReserve: cancel_set_reserve admin -> asset
    SetReserve: set_reserve -> (asset index:u32)
    BackstopDeposit: deposit pool from -> (amount:i128 shares:i128)
    BackstopQueueWithdrawal: queue_withdrawal pool from -> (shares:i128 expiration:u64)
    BackstopDequeueWithdrawal: dequeue_withdrawal pool from -> shares:i128
    BackstopWithdraw: withdraw pool from -> (shares:i128 amount:i128)
    PoolOrBackstopWithdraw: withdraw asset_or_pool from -> values:i128[]
    BackstopClaim: claim from -> amount:i128
    BackstopDraw: draw pool -> (to amount:i128)
    BackstopDonate: donate pool from -> amount:i128
    BackstopDistribute: distribute -> amount:i128
    BackstopGulpEmissions: gulp_emissions pool -> (backstop_emissions:i128 pool_emissions:i128)
    BackstopRwZone: rw_zone -> (to_add to_remove)
    BackstopRwZoneAdd: rw_zone_add -> (to_add to_remove)
    BackstopRwZoneAdd: rw_zone_add -> (to_add to_remove:void)
    BackstopRwZoneRemove: rw_zone_remove -> to_remove
    EmitterDistribute: distribute -> (backstop amount:i128)
    EmitterQSwap: q_swap -> {new_backstop new_backstop_token unlock_time:u64}
    EmitterDelSwap: del_swap -> {new_backstop new_backstop_token unlock_time:u64}
    EmitterSwap: swap -> {new_backstop new_backstop_token unlock_time:u64}
    EmitterDrop: drop -> list:grant[]
    FactoryDeploy: deploy -> pool`,
  soroswap: `
    PairSwap: "SoroswapPair" "swap" -> {to amount_0_in:i128 amount_1_in:i128 amount_0_out:i128 amount_1_out:i128}
    PairDeposit: "SoroswapPair" "deposit" -> {to amount_0:i128 amount_1:i128 liquidity:i128 new_reserve_0:i128 new_reserve_1:i128}
    PairWithdraw: "SoroswapPair" "withdraw" -> {to liquidity:i128 amount_0:i128 amount_1:i128 new_reserve_0:i128 new_reserve_1:i128}
    PairSync: "SoroswapPair" "sync" -> {new_reserve_0:i128 new_reserve_1:i128}
    PairSkim: "SoroswapPair" "skim" -> {skimmed_0:i128 skimmed_1:i128}
    RouterInit: "SoroswapRouter" "init" -> {factory}
    RouterAdd: "SoroswapRouter" "add" -> {token_a token_b pair amount_a:i128 amount_b:i128 liquidity:i128 to}
    RouterRemove: "SoroswapRouter" "remove" -> {token_a token_b pair amount_a:i128 amount_b:i128 liquidity:i128 to}
    RouterSwap: "SoroswapRouter" "swap" -> {path:address[] amounts:i128[] to}
    FactoryInit: "SoroswapFactory" "init" -> {setter}
    FactoryNewPair: "SoroswapFactory" "new_pair" -> {token_0 token_1 pair new_pairs_length:u32}
    FactoryFeeTo: "SoroswapFactory" "fee_to" -> {setter old new}
    FactorySetter: "SoroswapFactory" "setter" -> {old new}
    FactoryFees: "SoroswapFactory" "fees" -> {fees_enabled:bool}
    AggregatorInit: "SoroswapAggregator" "init" -> {admin adapter_addresses:adapter[]}
    AggregatorUpdate: "SoroswapAggregator" "update" -> {adapter_addresses:adapter[]}
    AggregatorRemoved: "SoroswapAggregator" "removed" -> {protocol_id:string}
    AggregatorPaused: "SoroswapAggregator" "paused" -> {protocol_id:string paused:bool}
    AggregatorPaused: "SoroswapAggregator" "paused" -> {protocol_id:u32 paused:bool}
    AggregatorNewAdmin: "SoroswapAggregator" "new_admin" -> {old new}
    AggregatorSwap: "SoroswapAggregator" "swap" -> {token_in token_out amount_in:i128 amount_out:i128 distribution:route[] to}`,
  aquarius: `
    Trade: trade token_in token_out user -> (in_amount:i128 out_amount:i128 fee_amount:i128)
    UpdateReserves: update_reserves -> reserves:i128[]
    ReservesSync: reserves_sync token -> (old_reserve:i128 new_reserve:i128)
    DepositLiquidity: deposit_liquidity token_a token_b -> (share_amount:i128 amount_a:i128 amount_b:i128)
    DepositLiquidity: deposit_liquidity token_a token_b token_c -> (share_amount:i128 amount_a:i128 amount_b:i128 amount_c:i128)
    DepositLiquidity: deposit_liquidity token_a token_b token_c token_d -> (share_amount:i128 amount_a:i128 amount_b:i128 amount_c:i128 amount_d:i128)
    WithdrawLiquidity: withdraw_liquidity token_a token_b -> (share_amount:i128 amount_a:i128 amount_b:i128)
    WithdrawLiquidity: withdraw_liquidity token_a token_b token_c -> (share_amount:i128 amount_a:i128 amount_b:i128 amount_c:i128)
    WithdrawLiquidity: withdraw_liquidity token_a token_b token_c token_d -> (share_amount:i128 amount_a:i128 amount_b:i128 amount_c:i128 amount_d:i128)
    KillDeposit: kill_deposit ->
    UnkillDeposit: unkill_deposit ->
    KillSwap: kill_swap ->
    UnkillSwap: unkill_swap ->
    KillClaim: kill_claim ->
    UnkillClaim: unkill_claim ->
    KillGaugesClaim: kill_gauges_claim ->
    UnkillGaugesClaim: unkill_gauges_claim ->
    SetProtocolFee: set_protocol_fee -> (fraction:u32)
    ClaimProtocolFee: claim_protocol_fee token -> (destination amount:i128)
    SetRewardsConfig: set_rewards_config -> (expired_at:u64 tps:u128)
    ClaimReward: claim_reward reward_token user -> (amount:i128)
    RewardsGaugeClaim: rewards_gauge_claim reward_token user -> (amount:u128)
    RewardsGaugeScheduleReward: rewards_gauge_schedule_reward reward_token -> (start_at:u64 expired_at:u64 tps:u128)
    CommitNewFee: commit_new_fee -> (new_fee:u32)
    ApplyNewFee: apply_new_fee -> (new_fee:u32)
    RevertNewParameters: revert_new_parameters ->
    RampA: ramp_a -> (future_a:u128 future_a_time:u64)
    StopRampA: stop_ramp_a -> (current_a:u128)
    PoolState: pool_state -> (sqrt_price_x96:u256 tick:i32 liquidity:i128)
    PositionUpdate: position_update user -> (tick_lower:i32 tick_upper:i32 liquidity_delta:i128)
    ClaimFees: claim_fees owner token0 token1 -> (amount0:i128 amount1:i128)
    RouterDeposit: deposit tokens:address[] user -> (pool amounts:u128[] share_amount:u128)
    RouterSwap: swap tokens:address[] user -> (pool token_in token_out in_amount:u128 out_amount:u128)
    RouterWithdraw: withdraw tokens:address[] user -> (pool share_amount:u128 amounts:u128[])
    RouterAddPool: add_pool tokens:address[] -> (pool pool_type:symbol pool_index:hash init_args:u32[])
    RouterConfigRewards: config_rewards tokens:address[] -> (pool tps:u128 expired_at:u64)
    RouterClaim: claim tokens:address[] user -> (pool reward_token amount:u128)
    RouterPoolGaugeSwitchToken: pool_gauge_switch_token token -> (enabled:bool)
    CommitTransferOwnership: commit_transfer_ownership role:symbol -> (new_address)
    ApplyTransferOwnership: apply_transfer_ownership role:symbol -> (new_address)
    RevertTransferOwnership: revert_transfer_ownership role:symbol ->
    SetPrivilegedAddrs: set_privileged_addrs -> (rewards_admin operations_admin pause_admin emergency_pause_admins:address[])
    SetPrivilegedAddrs: set_privileged_addrs -> (rewards_admin operations_admin pause_admin emergency_pause_admins:address[] system_fee_admin)
    EnableEmergencyMode: enable_emergency_mode ->
    DisableEmergencyMode: disable_emergency_mode ->
    CommitUpgrade: commit_upgrade -> new_wasms:hash[]
    ApplyUpgrade: apply_upgrade -> new_wasms:hash[]
    RevertUpgrade: revert_upgrade ->
    ChargeProviderFee: charge_provider_fee -> (token amount:u128)`,
};

export const BACKSTOP_V1 = "CAO3AGAMZVRMHITL36EJ2VZQWKYRPWMQAPDQD5YEOF3GIF7T44U4JAL3";
export const BACKSTOP_V2 = "CAQQR5SWBXKIGZKPBZDH3KM5GQ5GUTPKB7JAFCINLZBC5WXPJKRG3IM7";

export const RESERVE_V1 = "index decimals c_factor l_factor util max_util r_base r_one r_two r_three reactivity"
  .split(" ")
  .map((name) => `${name}:u32`)
  .join(" ");

const STRUCTS = {
  auction: "bid:amounts lot:amounts block:u32",
  reserve: `${RESERVE_V1} supply_cap:i128 enabled:bool`,
  adapter: "protocol_id:string address paused:bool",
  route: "protocol_id:string path:address[] parts:u32",
};

let serial = 0;

/** No two values are alike, so fields that change places are seen. */
function sample(type = "address") {
  serial++;
  if (type.endsWith("[]")) return sc.vec(sample(type.slice(0, -2)), sample(type.slice(0, -2)));
  if (type in STRUCTS) return struct(fields(STRUCTS[type]));
  if (type === "address") return sc.address(contract(serial));
  if (type === "amounts") return xdr.ScVal.scvMap([new xdr.ScMapEntry({ key: sample(), val: sample("i128") })]);
  if (type === "grant") return sc.vec(sample(), sample("i128"));
  if (type === "hash") return xdr.ScVal.scvBytes(Buffer.alloc(32, serial));
  if (type === "bool") return xdr.ScVal.scvBool(true);
  if (type === "void") return xdr.ScVal.scvVoid();
  return nativeToScVal(["symbol", "string"].includes(type) ? `text${serial}` : serial, { type });
}

export function fields(text: string, given = {}) {
  const pairs = (text.match(/[\w:[\]]+/g) ?? []).map((field) => field.split(":"));
  return Object.fromEntries(pairs.map(([name, type]) => [name, given[name] ?? sample(type)]));
}

export function struct(values) {
  return sc.map(Object.fromEntries(Object.entries(values).sort(([a], [b]) => (a < b ? -1 : 1))));
}

export const linesOf = (protocol: string) => LAYOUTS[protocol].trim().split(/\n\s*/);

/** The event of a line, and its arguments as the SDK reads them. `given` replaces the values of some fields. */
export function build(line: string, given = {}) {
  const [, schema, head, body] = /^(\w+): (.*) -> ?(.*)$/.exec(line);
  const [first, ...rest] = head.split(" ");
  const isSoroswap = first.startsWith('"');
  const fixed = isSoroswap ? [sc.string(JSON.parse(first)), sc.symbol(JSON.parse(rest.shift()))] : [sc.symbol(first)];
  const [inTopics, inData] = [fields(rest.join(" "), given), fields(body, given)];
  const items = Object.values(inData);
  const wrapped = { "(": () => sc.vec(...items), "{": () => struct(inData) }[body[0]];
  return {
    schema,
    name: scVal(fixed.at(-1)),
    topics: [...fixed, ...Object.values(inTopics)],
    data: wrapped?.() ?? items[0] ?? xdr.ScVal.scvVoid(),
    args: Object.fromEntries(Object.entries({ ...inTopics, ...inData }).map(([name, value]) => [name, scVal(value)])),
  };
}

/** The first layout of a Blend schema, which is that of v2, or with `version: 1` the last. */
export function blendEvent(schema: string, given = {}, { version = 2 } = {}) {
  const lines = linesOf("blend").filter((line) => line.startsWith(`${schema}:`));
  return build(lines.at(version === 2 ? 0 : -1), given);
}
