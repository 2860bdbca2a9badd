// What one ledger entry costs to keep or to bring back. The rules are those of soroban-env-host's `fees.rs`.
import type { RpcLedgerEntry } from "../../chain/rpc/methods.js";
import { XdrReader } from "../../chain/xdr/reader.js";
import { codeIn } from "../../decode/specs/imports/code-entries.js";
import type { RentSettings } from "./rent-settings.js";
import { mayExtendCode } from "./wasm-imports.js";

/** Simulation adds this to the rent that it counts, and the cap is held against simulation's figure. */
export const SIMULATION_MARGIN = 1.15;
/** An estimate this close to the cap counts as over it, since the rate of rent moves with the size of all state. */
export const CAUTION = 1.1;

const KB = 1024;
/** A LedgerEntry has the ledger of its last change and an extension around what a node gives. */
const ENTRY_WRAPPING_BYTES = 8;
const TTL_ENTRY_BYTES = 48;
const CODE_DISCOUNT = 3;
/** Code's ten recorded counts are priced by the ten ContractCostTypes from `parseInstructions` on, in order. */
const CostType = { vmInstantiation: 11, parseInstructions: 23 };
const CODE_COUNTS = 10;

/** A persistent entry. Fees are in stroops. */
export interface RentedEntry {
  /** Its LedgerKey in base64. */
  readonly key: string;
  readonly lastModified: number;
  /** 0 once it is archived. */
  readonly liveUntil: number;
  /** Whether a call is to be expected to extend its TTL. */
  readonly toppedUp: boolean;
  readonly rentPerLedger: number;
  /** For writing a new TTL, beside the rent. */
  readonly extensionFee: number;
  /** For reading it from the archive and writing it back, beside the rent. */
  readonly restorationFee: number;
}

/** Code pays rent for the memory that it takes once parsed too, which is many times its size. */
function parsedBytes(entry: Buffer, wasm: Buffer, { memoryCosts }: RentSettings): number {
  const cost = (type: number, input: number) => {
    const { constant = 0, linear = 0 } = memoryCosts[type] ?? {};
    return constant + Math.floor((linear * input) / 128);
  };
  const reader = new XdrReader(entry);
  // The entry's type.
  reader.take(4);
  if (reader.oneOf([0, 1], "ContractCodeEntryExt") === 0) return cost(CostType.vmInstantiation, wasm.length);
  reader.expect(0, "ExtensionPoint");
  reader.expect(0, "ExtensionPoint");
  let bytes = 0;
  for (let count = 0; count < CODE_COUNTS; count++) bytes += cost(CostType.parseInstructions + count, reader.uint32());
  return bytes;
}

export function rentedEntry(read: RpcLedgerEntry, settings: RentSettings): RentedEntry {
  const { key, xdr, lastModifiedLedgerSeq, liveUntilLedgerSeq = 0 } = read;
  const { rentPerKb, rentLedgers, readEntry, readKb, writeEntry, writeKb } = settings;
  const entry = Buffer.from(xdr, "base64");
  const bytes = entry.length + ENTRY_WRAPPING_BYTES;
  const wasm = codeIn(entry);
  const rentedBytes = wasm ? (bytes + parsedBytes(entry, wasm, settings)) / CODE_DISCOUNT : bytes;
  return {
    key,
    lastModified: lastModifiedLedgerSeq,
    liveUntil: liveUntilLedgerSeq,
    toppedUp: wasm ? mayExtendCode(wasm) : true,
    rentPerLedger: (rentedBytes * rentPerKb) / (KB * rentLedgers),
    extensionFee: writeEntry + (TTL_ENTRY_BYTES * writeKb) / KB,
    restorationFee: readEntry + writeEntry + (bytes * (readKb + writeKb)) / KB,
  };
}

/** What these entries pay together for a number of ledgers, in stroops. */
export function rentFor(entries: readonly RentedEntry[], ledgers: number): number {
  return entries.reduce((sum, { rentPerLedger }) => sum + rentPerLedger * ledgers, 0);
}
