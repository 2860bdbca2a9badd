import { assetContractId, formatAddress, parseAddress } from "../../chain/xdr/address.js";
import type { Occurrence } from "../decode/occurrence.js";

const ASSET_DECIMALS = 7;
/** An i128 has 39 digits. */
export const MAX_DECIMALS = 38;

/** Each amount of a classic operation, with the arguments that may name its asset. */
const OPERATION_AMOUNTS: Record<string, readonly string[]> = {
  amount: ["asset", "selling"],
  starting_balance: [],
  send_max: ["send_asset"],
  send_amount: ["send_asset"],
  dest_amount: ["dest_asset"],
  dest_min: ["dest_asset"],
  buy_amount: ["buying"],
  limit: ["line"],
};

/** Exact, as in `1,234.5`. */
export function formatUnits(amount: bigint, decimals: number): string {
  const digits = (amount < 0n ? -amount : amount).toString().padStart(decimals + 1, "0");
  const whole = BigInt(digits.slice(0, digits.length - decimals)).toLocaleString("en-US");
  const fraction = digits.slice(digits.length - decimals).replace(/0+$/, "");
  return `${amount < 0n ? "-" : ""}${whole}${fraction && `.${fraction}`}`;
}

function codeOf(asset: unknown): string {
  return asset === "native" ? "XLM" : typeof asset === "string" ? (asset.split(":")[0] ?? "") : "";
}

/** The asset of an asset contract. A contract that merely names one in its event gets no credit for it. */
function genuineAsset({ address, args }: Occurrence, passphrase: string): string | undefined {
  return [args.asset, "native"].find((asset): asset is string => {
    const id = typeof asset === "string" ? assetContractId(asset, passphrase) : undefined;
    return id !== undefined && (id === address || formatAddress(parseAddress(id), "hex") === address);
  });
}

/** The amounts among an occurrence's arguments whose decimals are known, in whole units. */
export function amountsOf(occurrence: Occurrence, passphrase: string, decimals?: number): Record<string, string> {
  const { kind, name, args } = occurrence;
  const amounts: Record<string, string> = {};
  const add = (key: string, places: number, asset: unknown) => {
    const value = args[key];
    if (typeof value !== "string" || !/^-?\d+$/.test(value)) return;
    amounts[key] = `${formatUnits(BigInt(value), places)} ${codeOf(asset)}`.trim();
  };
  if (kind === "operation") {
    for (const [key, assetKeys] of Object.entries(OPERATION_AMOUNTS)) {
      const asset = name === "CreateAccount" ? "native" : assetKeys.map((other) => args[other]).find(Boolean);
      add(key, ASSET_DECIMALS, asset);
    }
    return amounts;
  }
  const asset = genuineAsset(occurrence, passphrase);
  const places = asset ? ASSET_DECIMALS : decimals;
  if (places !== undefined) {
    for (const key of Object.keys(args)) if (/^(\w+_)?amount(_\w+)?$/.test(key)) add(key, places, asset);
  }
  return amounts;
}
