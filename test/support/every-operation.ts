import { createHash } from "node:crypto";
import { Asset, StrKey, xdr } from "@stellar/stellar-sdk";
import { account, assetEvent, contract, muxed, sc, type TestTransaction } from "./ledgers.js";

const [alice, bob, issuer] = ["alice", "bob", "issuer"].map(account);
const digest = createHash("sha256").update("digest").digest();
const hash = digest.toString("hex");
const pool = StrKey.encodeLiquidityPool(digest);
const balance_id = StrKey.encodeClaimableBalance(Buffer.concat([Buffer.alloc(1), digest]));
const signedPayload = StrKey.encodeSignedPayload(
  Buffer.concat([digest, Buffer.from("000000050102030405000000", "hex")]),
);
const usd = { credit_alphanum4: { asset_code: "USD", issuer } };
const long = { credit_alphanum12: { asset_code: "LONGERCODE", issuer } };
const price = { n: 3, d: 7 };
const offer = { selling: usd, buying: "native", price };
const route = { send_asset: usd, destination: muxed(bob, 2n ** 64n - 1n), dest_asset: long, path: ["native", usd] };
const noOptions = Object.fromEntries(
  "inflation_dest clear_flags set_flags master_weight low_threshold med_threshold high_threshold home_domain signer"
    .split(" ")
    .map((name) => [name, null]),
);
const predicate = {
  and: [{ not: { before_absolute_time: "5" } }, { or: ["unconditional", { before_relative_time: "60" }] }],
};
const host = (host_function) => ({ invoke_host_function: { host_function, auth: [] } });
const revoke = (ledger_entry) => ({ revoke_sponsorship: { ledger_entry } });
const token = contract("token");

const bodies = [
  { create_account: { destination: bob, starting_balance: "10000000" } },
  { payment: { destination: bob, asset: usd, amount: "9223372036854775807" } },
  { path_payment_strict_receive: { ...route, send_max: "11", dest_amount: "12" } },
  { manage_sell_offer: { ...offer, amount: "13", offer_id: "14" } },
  { create_passive_sell_offer: { ...offer, amount: "15" } },
  { set_options: { ...noOptions, inflation_dest: bob, set_flags: 2, master_weight: 0, home_domain: "example.org" } },
  ...[bob, StrKey.encodePreAuthTx(digest), StrKey.encodeSha256Hash(digest), signedPayload].map((key) => ({
    set_options: { ...noOptions, signer: { key, weight: 1 } },
  })),
  { change_trust: { line: long, limit: "16" } },
  {
    change_trust: {
      line: { pool_share: { liquidity_pool_constant_product: { asset_a: "native", asset_b: usd, fee: 30 } } },
      limit: "17",
    },
  },
  { allow_trust: { trustor: bob, asset: "USD", authorize: 1 } },
  { account_merge: muxed(bob, 18n) },
  "inflation",
  { manage_data: { data_name: "caf\\xc3\\xa9", data_value: "00ff" } },
  { manage_data: { data_name: "\\xff", data_value: null } },
  { bump_sequence: { bump_to: "19" } },
  { manage_buy_offer: { ...offer, buy_amount: "20", offer_id: "0" } },
  { path_payment_strict_send: { ...route, send_amount: "21", dest_min: "22" } },
  {
    create_claimable_balance: {
      asset: "native",
      amount: "23",
      claimants: [{ claimant_type_v0: { destination: bob, predicate } }],
    },
  },
  { claim_claimable_balance: { balance_id } },
  { begin_sponsoring_future_reserves: { sponsored_id: bob } },
  "end_sponsoring_future_reserves",
  revoke({ account: { account_id: bob } }),
  revoke({ trustline: { account_id: bob, asset: { pool_share: pool } } }),
  revoke({ offer: { seller_id: bob, offer_id: "24" } }),
  revoke({ data: { account_id: bob, data_name: "key" } }),
  revoke({ claimable_balance: { balance_id } }),
  { revoke_sponsorship: { signer: { account_id: alice, signer_key: bob } } },
  { clawback: { asset: usd, from: bob, amount: "25" } },
  { clawback_claimable_balance: { balance_id } },
  { set_trust_line_flags: { trustor: bob, asset: usd, clear_flags: 1, set_flags: 2 } },
  {
    liquidity_pool_deposit: {
      liquidity_pool_id: pool,
      max_amount_a: "26",
      max_amount_b: "27",
      min_price: price,
      max_price: { n: 1, d: 1 },
    },
  },
  { liquidity_pool_withdraw: { liquidity_pool_id: pool, amount: "28", min_amount_a: "29", min_amount_b: "30" } },
  host({
    invoke_contract: {
      contract_address: token,
      function_name: "transfer",
      args: [{ address: alice }, { address: muxed(bob, 1n) }, { i128: "-31" }],
    },
  }),
  host({ invoke_contract: { contract_address: token, function_name: "swap", args: [{ vec: [{ u32: 32 }, "void"] }] } }),
  host({ create_contract: { contract_id_preimage: { asset: usd }, executable: "stellar_asset" } }),
  host({ upload_contract_wasm: "0061736d01" }),
  host({
    create_contract_v2: {
      contract_id_preimage: { address: { address: alice, salt: hash } },
      executable: { wasm: hash },
      constructor_args: [{ bool: true }],
    },
  }),
  { extend_footprint_ttl: { ext: "v0", extend_to: 33 } },
  { restore_footprint: { ext: "v0" } },
];

const asset = new Asset("USD", issuer);
const amount = sc.i128(2n ** 100n);
const events = [
  assetEvent("transfer", [alice, pool], amount, asset),
  assetEvent("transfer", [balance_id, bob], sc.map({ amount, to_muxed_id: sc.u64(7n) })),
  assetEvent("mint", [bob], sc.map({ amount, to_muxed_id: sc.string("memo") }), asset),
  assetEvent("mint", [issuer, bob], amount, asset),
  assetEvent("burn", [bob], amount, asset),
  assetEvent("clawback", [bob], sc.map({ amount }), asset),
  assetEvent("approve", [alice, token], sc.vec(amount, sc.u32(9)), asset),
  assetEvent("approve", [alice, token], sc.map({ amount, live_until_ledger: sc.u32(9) }), asset),
  assetEvent("set_admin", [issuer], sc.address(token), asset),
  assetEvent("set_authorized", [bob], xdr.ScVal.scvBool(false), asset),
  { contract: token, topics: [] },
  { contract: token, topics: [sc.u32(1), sc.symbol("second")] },
  { topics: [sc.string("no emitter")] },
  { contract: token, type: "system" as const, topics: [sc.symbol("executable_update")], data: sc.vec() },
];
const memos = ["none", { text: "rent" }, { id: "18446744073709551615" }, { hash }, { return: hash }, { text: "\\xfe" }];

/** All 27 operation types and every asset event, over every kind of envelope, source, memo and outcome. */
export const everyOperation: TestTransaction[] = bodies.map((body, index) => ({
  source: index % 3 === 1 ? muxed(alice, 5n) : alice,
  envelopeVersion: index % 3 === 0 ? 0 : 1,
  feeSource: index % 4 === 1 ? muxed(account("sponsor"), 6n) : undefined,
  failed: index % 7 === 6,
  refund: index % 5 === 0 ? 9n : 0n,
  memo: memos[index % memos.length],
  operations: [xdr.Operation.fromJson({ source_account: index % 5 === 2 ? muxed(issuer, 8n) : null, body })],
  events: index === 1 ? [events] : undefined,
}));
