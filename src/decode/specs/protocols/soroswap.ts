// The events of Soroswap. Each has its contract's name as the first topic, its own as the second, and a map as data.
// They follow soroswap/core at 38c1f52 and 4163269 and soroswap/aggregator at 072e4c8, and the router's a copy of the
// source whose commit is not known. Every event's fields are compared with the structs in the contracts' Wasm.
import { compileProtocol, entry, type Fields, map, schemaName } from "./layout.js";

function eventsOf(role: string) {
  return (name: string, data: Fields) => entry(role + schemaName(name), [`Soroswap${role}`, name], {}, map(data));
}

const pair = eventsOf("Pair");
const router = eventsOf("Router");
const factory = eventsOf("Factory");
const aggregator = eventsOf("Aggregator");

const reserves = { new_reserve_0: "i128", new_reserve_1: "i128" };
const pairLiquidity = { to: "address", amount_0: "i128", amount_1: "i128", liquidity: "i128", ...reserves };
const routedLiquidity = {
  token_a: "address",
  token_b: "address",
  pair: "address",
  amount_a: "i128",
  amount_b: "i128",
  liquidity: "i128",
  to: "address",
};
const handover = { old: "address", new: "address" };

export const spec = compileProtocol([
  pair("swap", { to: "address", amount_0_in: "i128", amount_1_in: "i128", amount_0_out: "i128", amount_1_out: "i128" }),
  pair("deposit", pairLiquidity),
  pair("withdraw", pairLiquidity),
  pair("sync", reserves),
  pair("skim", { skimmed_0: "i128", skimmed_1: "i128" }),

  router("swap", { path: "Vec<address>", amounts: "Vec<i128>", to: "address" }),
  router("add", routedLiquidity),
  router("remove", routedLiquidity),
  router("init", { factory: "address" }),

  factory("new_pair", { token_0: "address", token_1: "address", pair: "address", new_pairs_length: "u32" }),
  factory("fee_to", { setter: "address", ...handover }),
  factory("setter", handover),
  factory("fees", { fees_enabled: "bool" }),
  factory("init", { setter: "address" }),

  // The aggregator's versions name an exchange by a String or by a number, so whatever holds one is left as Val.
  aggregator("swap", {
    token_in: "address",
    token_out: "address",
    amount_in: "i128",
    amount_out: "i128",
    distribution: "Vec<Val>",
    to: "address",
  }),
  aggregator("update", { adapter_addresses: "Vec<Val>" }),
  aggregator("removed", { protocol_id: "Val" }),
  aggregator("paused", { protocol_id: "Val", paused: "bool" }),
  aggregator("new_admin", handover),
  aggregator("init", { admin: "address", adapter_addresses: "Vec<Val>" }),
]);
