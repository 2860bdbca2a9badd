import type { ContractEnv, ScriptedContract } from "../scripted/contract.js";

const KEPT_PRICES = 50;

interface FeedAsset {
  tag: "Stellar" | "Other";
  values: [string];
}

interface PriceData {
  price: bigint;
  timestamp: bigint;
}

/** Newest first. */
const pricesOf = (env: ContractEnv, asset: FeedAsset) => env.get<PriceData[]>(asset) ?? [];
const assets = (env: ContractEnv) => env.get<FeedAsset[]>("Assets") ?? [];

/**
 * A SEP-40 price feed in USD, whose prices anyone may set. It keeps the last 50 of each asset.
 *
 * @example
 * const feed = sandbox.deploy(oracle, { args: [14, 300] }); // decimals, resolution in seconds
 * await sandbox.call(alice, feed, "set_price", [{ tag: "Other", values: ["BTC"] }, 10n ** 19n, sandbox.latest.closeTime]);
 */
export const oracle: ScriptedContract = {
  unions: { Asset: { Stellar: ["address"], Other: ["symbol"] } },
  structs: { PriceData: { price: "i128", timestamp: "u64" } },
  functions: {
    __constructor: {
      inputs: { decimals: "u32", resolution: "u32" },
      run(env, decimals: number, resolution: number) {
        env.set("Decimals", decimals);
        env.set("Resolution", resolution);
      },
    },
    base: { output: "Asset", run: () => ({ tag: "Other", values: ["USD"] }) },
    assets: { output: { vec: "Asset" }, run: assets },
    decimals: { output: "u32", run: (env) => env.get("Decimals") },
    resolution: { output: "u32", run: (env) => env.get("Resolution") },
    lastprice: {
      inputs: { asset: "Asset" },
      output: { option: "PriceData" },
      run: (env, asset: FeedAsset) => pricesOf(env, asset)[0],
    },
    price: {
      inputs: { asset: "Asset", timestamp: "u64" },
      output: { option: "PriceData" },
      run: (env, asset: FeedAsset, timestamp: bigint) =>
        pricesOf(env, asset).find((each) => each.timestamp === timestamp),
    },
    prices: {
      inputs: { asset: "Asset", records: "u32" },
      output: { option: { vec: "PriceData" } },
      run: (env, asset: FeedAsset, records: number) => env.get<PriceData[]>(asset)?.slice(0, records),
    },
    set_price: {
      inputs: { asset: "Asset", price: "i128", timestamp: "u64" },
      run(env, asset: FeedAsset, price: bigint, timestamp: bigint) {
        const earlier = pricesOf(env, asset);
        if (earlier.length === 0) env.set("Assets", [...assets(env), asset]);
        env.set(asset, [{ price, timestamp }, ...earlier].slice(0, KEPT_PRICES));
      },
    },
  },
};
