import { assetContractId, formatAddress, parseAddress } from "../../chain/xdr/address.js";
import type { Occurrence } from "../../decode/occurrence.js";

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
  max_amount_a: [],
  max_amount_b: [],
  min_amount_a: [],
  min_amount_b: [],
};

const AMOUNT_NAME = /^(\w+_)?amount(_\w+)?$/;

/**
 * A number is a monitor's word for every amount that it sees. What a token says of itself holds only for `amount`,
 * since the other amounts in its event may be of other tokens.
 */
export type Decimals = number | { readonly amount: number };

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

/** In an alert's JSON, an integer of 64 bits or more is a string of digits. */
const isWideInteger = (value: unknown): value is string => typeof value === "string" && /^-?\d+$/.test(value);

const isInteger = (value: unknown): value is string | number => isWideInteger(value) || Number.isInteger(value);

function holdsWideInteger(value: unknown): boolean {
  return typeof value === "object" && value !== null
    ? Object.values(value).some(holdsWideInteger)
    : isWideInteger(value);
}

/** The amounts among an occurrence's arguments whose decimals are known, in whole units. */
export function amountsOf(occurrence: Occurrence, passphrase: string, decimals?: Decimals): Record<string, string> {
  const { kind, name, args } = occurrence;
  const amounts: Record<string, string> = {};
  const add = (key: string, places: number, asset?: unknown) => {
    const value = args[key];
    if (isInteger(value)) amounts[key] = `${formatUnits(BigInt(value), places)} ${codeOf(asset)}`.trim();
  };
  if (kind === "operation") {
    for (const [key, assetKeys] of Object.entries(OPERATION_AMOUNTS)) {
      const asset = name === "CreateAccount" ? "native" : assetKeys.map((other) => args[other]).find(Boolean);
      add(key, ASSET_DECIMALS, asset);
    }
    return amounts;
  }
  const asset = genuineAsset(occurrence, passphrase);
  if (asset) add("amount", ASSET_DECIMALS, asset);
  else if (typeof decimals === "object") add("amount", decimals.amount);
  else if (decimals !== undefined) {
    for (const key of Object.keys(args)) if (AMOUNT_NAME.test(key)) add(key, decimals);
  }
  return amounts;
}

/** How a message shows the integers among an occurrence's arguments. */
export interface Units {
  /** In whole units. */
  readonly scaled: Record<string, string>;
  /** The arguments that are shown as the ledger has them, and that a reader could take for whole units. */
  readonly unscaled: ReadonlySet<string>;
  /** Every integer, for a template that asks for it as an amount. */
  readonly asAmounts: Record<string, string>;
}

/** A name does not tell an amount from a price or a deadline, so what is not known to be one is marked, not scaled. */
export function unitsOf(occurrence: Occurrence, passphrase: string, decimals?: Decimals): Units {
  const scaled = amountsOf(occurrence, passphrase, decimals);
  const others = Object.entries(occurrence.args).filter(([key]) => !Object.hasOwn(scaled, key));
  // The protocol says which of these are amounts, so their other integers are ids and the like.
  const isAllKnown = occurrence.kind === "operation" || genuineAsset(occurrence, passphrase) !== undefined;
  const couldMislead = ([key, value]: [string, unknown]) => {
    if (AMOUNT_NAME.test(key)) return isInteger(value) || holdsWideInteger(value);
    return decimals !== undefined && key !== "to_muxed_id" && holdsWideInteger(value);
  };
  const unscaled = new Set(isAllKnown ? [] : others.filter(couldMislead).map(([key]) => key));

  const asAmount = (value: string | number) =>
    typeof decimals === "number" && !isAllKnown ? formatUnits(BigInt(value), decimals) : `${value} (unscaled)`;
  const asked = others.flatMap(([key, value]) => (isInteger(value) ? [[key, asAmount(value)] as const] : []));
  return { scaled, unscaled, asAmounts: { ...scaled, ...Object.fromEntries(asked) } };
}
