import { assetContractId, formatAddress, parseAddress } from "../../chain/xdr/address.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { shortenAddresses } from "./wording.js";

export const ASSET_DECIMALS = 7;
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
  const whole = digits.slice(0, digits.length - decimals).replace(/\B(?=(\d{3})+$)/g, ",");
  const fraction = digits.slice(digits.length - decimals).replace(/0+$/, "");
  return `${amount < 0n ? "-" : ""}${whole}${fraction && `.${fraction}`}`;
}

function codeOf(asset: unknown): string {
  if (asset === "native") return "XLM";
  const [code = "", issuer = ""] = typeof asset === "string" ? asset.split(":") : [];
  // Anyone can issue an asset with the lumen's code.
  return code.toUpperCase() === "XLM" ? `${code} issued by ${shortenAddresses(issuer)}` : code;
}

/** The asset of an asset contract. A contract that merely names one in its event gets no credit for it. */
export function genuineAsset({ address, args }: Occurrence, passphrase: string): string | undefined {
  return [args.asset, "native"].find((asset): asset is string => {
    const id = typeof asset === "string" ? assetContractId(asset, passphrase) : undefined;
    return id !== undefined && address === (address.startsWith("0x") ? formatAddress(parseAddress(id), "hex") : id);
  });
}

/** In an alert's JSON, an integer of 64 bits or more is a string of digits. */
const isWideInteger = (value: unknown) =>
  typeof value === "bigint" || (typeof value === "string" && /^-?\d+$/.test(value));

type Integer = string | number | bigint;

export const isInteger = (value: unknown): value is Integer => isWideInteger(value) || Number.isInteger(value);

export function holdsWideInteger(value: unknown): boolean {
  return typeof value === "object" && value !== null
    ? Object.values(value).some(holdsWideInteger)
    : isWideInteger(value);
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

type Args = Occurrence["args"];

const asUnscaled = (value: Integer) => `${value} (unscaled)`;

function inAsset(amount: Integer, asset: unknown): string {
  return `${formatUnits(BigInt(amount), ASSET_DECIMALS)} ${codeOf(asset)}`.trim();
}

/** Words each integer among the arguments, and leaves out those that `word` gives nothing for. */
function eachInteger(args: Args, word: (value: Integer, key: string) => string | undefined) {
  const worded = Object.entries(args).map(([key, value]) => [key, isInteger(value) ? word(value, key) : undefined]);
  return Object.fromEntries(worded.filter(([, text]) => text !== undefined)) as Record<string, string>;
}

/** Where the protocol says which arguments are amounts, the other integers are ids and the like. */
function allKnown(args: Args, scaled: Record<string, string>): Units {
  return { scaled, unscaled: new Set(), asAmounts: { ...eachInteger(args, asUnscaled), ...scaled } };
}

function operationUnits({ name, args }: Occurrence): Units {
  const scaled: Record<string, string> = {};
  for (const [key, assetKeys] of Object.entries(OPERATION_AMOUNTS)) {
    const asset = name === "CreateAccount" ? "native" : assetKeys.map((other) => args[other]).find(Boolean);
    const amount = args[key];
    if (isInteger(amount)) scaled[key] = inAsset(amount, asset);
  }
  return allKnown(args, scaled);
}

function paymentUnits(payment: Occurrence, passphrase: string, decimals?: Decimals): Units {
  const { address, args } = payment;
  const { amount } = args;
  if (!isInteger(amount)) return allKnown(args, {});
  const asset = genuineAsset(payment, passphrase);
  if (asset) {
    const sent: Args = Object(args.sent);
    const cost = isInteger(sent.amount) && { sent: inAsset(sent.amount, sent.asset) };
    return allKnown(args, { amount: inAsset(amount, asset), ...cost });
  }
  // Any other token goes by its address, and never by a name that it could choose.
  const places = typeof decimals === "object" ? decimals.amount : decimals;
  const number = places === undefined ? asUnscaled(amount) : formatUnits(BigInt(amount), places);
  const units = allKnown(args, { amount: `${number} of token ${shortenAddresses(address)}` });
  return places === undefined ? { ...units, scaled: {} } : units;
}

/** A name does not tell an amount from a price or a deadline, so what is not known to be one is marked, not scaled. */
function contractUnits(occurrence: Occurrence, passphrase: string, decimals?: Decimals): Units {
  const { args } = occurrence;
  const asset = genuineAsset(occurrence, passphrase);
  if (asset) return allKnown(args, isInteger(args.amount) ? { amount: inAsset(args.amount, asset) } : {});

  const scaled = eachInteger(args, (value, key) => {
    if (typeof decimals === "object") return key === "amount" ? formatUnits(BigInt(value), decimals.amount) : undefined;
    return decimals !== undefined && AMOUNT_NAME.test(key) ? formatUnits(BigInt(value), decimals) : undefined;
  });
  const couldMislead = ([key, value]: [string, unknown]) => {
    if (Object.hasOwn(scaled, key)) return false;
    if (AMOUNT_NAME.test(key)) return isInteger(value) || holdsWideInteger(value);
    return decimals !== undefined && key !== "to_muxed_id" && holdsWideInteger(value);
  };
  const misleading = Object.entries(args).filter(couldMislead);
  const asked = eachInteger(args, (value) =>
    typeof decimals === "number" ? formatUnits(BigInt(value), decimals) : asUnscaled(value),
  );
  return { scaled, unscaled: new Set(misleading.map(([key]) => key)), asAmounts: { ...asked, ...scaled } };
}

const UNITS_BY_KIND: Record<Occurrence["kind"], typeof contractUnits> = {
  event: contractUnits,
  function_call: contractUnits,
  operation: operationUnits,
  payment: paymentUnits,
};

/** Nothing is scaled in a kind that is not listed, such as one that a newer replica has queued. */
export function unitsOf(occurrence: Occurrence, passphrase: string, decimals?: Decimals): Units {
  const { kind } = occurrence;
  if (Object.hasOwn(UNITS_BY_KIND, kind)) return UNITS_BY_KIND[kind](occurrence, passphrase, decimals);
  const wide = Object.keys(occurrence.args).filter((key) => holdsWideInteger(occurrence.args[key]));
  return { ...allKnown(occurrence.args, {}), unscaled: new Set(wide) };
}

/** The amounts among an occurrence's arguments whose decimals are known, in whole units. */
export function amountsOf(occurrence: Occurrence, passphrase: string, decimals?: Decimals): Record<string, string> {
  return unitsOf(occurrence, passphrase, decimals).scaled;
}
