// How much life `keepAlive` gives a contract. The daemon, `check`, `cost` and the fee forecast all go by these rules.
import { z } from "zod";
import { tryParseAddress } from "../../chain/xdr/address.js";
import { type FeeConfig, feePolicy } from "../../submit/fees/fees.js";
import { CAUTION, type RentedEntry, rentFor, SIMULATION_MARGIN } from "./rent.js";
import { DAY_MS, ledgersIn, type RentSettings } from "./rent-settings.js";

/** Less life than this is not worth a transaction's own fee. */
export const LEAST_SLICE_MS = 3_600_000;
const MOST_HEADROOM_MS = 7 * DAY_MS;
/** The headroom's rent is at most this part of the cap and of the budget, which leaves room for a call that pays it. */
const HEADROOM_SHARE = 0.25;

const itemSchema = z.strictObject({
  contractId: z
    .string()
    .refine((text) => tryParseAddress(text)?.kind === "contract", "must be a contract, C…")
    .describe("The contract"),
  belowDays: z.number().min(1).max(3_650).default(30).describe("It is extended when fewer days than this are left"),
  dailyFeeStroops: z
    .int()
    .min(1)
    .default(50_000_000)
    .describe("The most spent on it in a UTC day, failed fees included"),
});

export const keepAliveSchema = z
  .array(itemSchema)
  .max(100)
  .superRefine((items, context) => {
    for (const [index, { contractId }] of items.entries()) {
      if (items.findIndex((item) => item.contractId === contractId) === index) continue;
      context.addIssue({ code: "custom", path: [index, "contractId"], message: "is listed twice" });
    }
  });

export type KeepAliveItem = z.output<typeof itemSchema>;

/** The part of a network's settings that decides what is kept. */
export interface KeepAliveConfig extends FeeConfig {
  keepAlive?: readonly KeepAliveItem[];
}

export type KeepTerms = KeepAliveItem & Required<FeeConfig>;

export function keepTermsOf(config: KeepAliveConfig): KeepTerms[] {
  return (config.keepAlive ?? []).map((item) => ({ ...item, ...feePolicy(config) }));
}

/** What a contract needs in order to run, as it stood in `ledger` or later. */
export interface ContractLife {
  readonly settings: RentSettings;
  /** The instance comes first. */
  readonly entries: readonly RentedEntry[];
  readonly ledger: number;
}

/** In ledgers: a contract with less than `floor` left is extended, as far as `target`. */
export interface Levels {
  readonly floor: number;
  readonly target: number;
}

export const isArchived = ({ liveUntil }: RentedEntry) => liveUntil === 0;

/** Of the entry that ends first. */
export function ledgersLeft({ entries, ledger }: ContractLife): number {
  return Math.max(0, Math.min(...entries.map(({ liveUntil }) => liveUntil - ledger)));
}

export function inDays(ledgers: number, { ledgerMs }: RentSettings): number {
  return Math.round((10 * ledgers * ledgerMs) / DAY_MS) / 10;
}

/** What the network charges for a day of a contract's life, in stroops. */
export function dailyRent({ entries, settings }: ContractLife): number {
  return rentFor(entries, ledgersIn(DAY_MS, settings));
}

/** The ledgers between the floor and the target, which is how often a kept contract is extended. */
export function headroomOf({ entries, settings }: ContractLife, terms: KeepTerms): number {
  const share = Math.min(terms.maxFeeStroops, terms.dailyFeeStroops) * HEADROOM_SHARE;
  const affordable = Math.floor(share / (rentFor(entries, 1) * SIMULATION_MARGIN));
  const most = Math.min(ledgersIn(MOST_HEADROOM_MS, settings), Math.floor(settings.maxEntryTtl / 2));
  return Math.max(ledgersIn(LEAST_SLICE_MS, settings), Math.min(most, affordable));
}

/**
 * Whether a call that comes once in `periodMs` would be asked for more rent than the cap allows. Only a contract that
 * extends itself asks for any. The payroll tops itself up to 67 days, so a monthly call finds it at 37 and pays for 30,
 * and a floor of 30 days never comes into play. Such a contract is held at its own 67 days instead.
 */
export function paysAhead({ entries, settings }: ContractLife, terms: KeepTerms, periodMs: number): boolean {
  const asked = rentFor(entries, ledgersIn(periodMs, settings)) * SIMULATION_MARGIN;
  return entries.every(({ toppedUp }) => toppedUp) && asked * CAUTION > terms.maxFeeStroops;
}

/**
 * The life that a contract gives itself, in ledgers: the most that it has been seen with. Extending never goes beyond
 * that, so this cannot creep up. On first sight the last top-up is taken to be when the instance was last written.
 */
export function ownLife(
  { entries, settings, ledger }: ContractLife,
  periodMs: number,
  known: number | undefined,
): number {
  const [instance] = entries;
  if (!instance || isArchived(instance)) return known ?? 0;
  const left = instance.liveUntil - ledger;
  if (known !== undefined) return Math.max(known, left);
  return left + Math.max(0, Math.min(ledger - instance.lastModified, ledgersIn(2 * periodMs, settings)));
}

/** @param own The contract's `ownLife`, if its rent is paid ahead. */
export function levelsOf(contract: ContractLife, terms: KeepTerms, own = 0): Levels {
  const headroom = headroomOf(contract, terms);
  const wanted = Math.max(own, ledgersIn(terms.belowDays * DAY_MS, contract.settings) + headroom);
  const target = Math.min(wanted, contract.settings.maxEntryTtl - 1);
  return { floor: target - headroom, target };
}

/** What the network charges to give every entry `ledgers` of life, restoring included, in stroops. */
export function costOfReaching({ entries, ledger }: ContractLife, ledgers: number): number {
  const costOf = (entry: RentedEntry) => {
    if (isArchived(entry)) return entry.restorationFee + entry.extensionFee + entry.rentPerLedger * ledgers;
    const lacking = ledger + ledgers - entry.liveUntil;
    return lacking > 0 ? entry.extensionFee + entry.rentPerLedger * lacking : 0;
  };
  return entries.reduce((sum, entry) => sum + costOf(entry), 0);
}
