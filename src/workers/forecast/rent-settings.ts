// The network's settings that decide rent. Each entry is read only as far as the fields that are needed.

import { SiderealError } from "../../base/errors.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { XdrReader } from "../../chain/xdr/reader.js";
import { words } from "../../decode/specs/values/scval-writer.js";

const CONFIG_SETTING = 8;
const SettingId = { ledgerCost: 2, memoryCosts: 7, archival: 10, stateSizes: 12, writeCost: 15, timing: 16 };
/** The protocol's floor under the rate, in stroops. */
const LEAST_RENT_PER_KB = 1000;
/** For a node that does not serve the target. */
const USUAL_LEDGER_MS = 5000;

/** A cost is `constant + linear × input / 128`. */
export interface CostModel {
  readonly constant: number;
  readonly linear: number;
}

/** Fees are in stroops. */
export interface RentSettings {
  /** What 1 KiB of persistent state pays for `rentLedgers` ledgers. */
  readonly rentPerKb: number;
  readonly rentLedgers: number;
  /** How long a restored entry lives. */
  readonly minPersistentTtl: number;
  readonly maxEntryTtl: number;
  readonly readEntry: number;
  readonly readKb: number;
  readonly writeEntry: number;
  readonly writeKb: number;
  /** Bytes of memory, by ContractCostType. */
  readonly memoryCosts: readonly CostModel[];
  /** What validators aim for. Slower ledgers make a span of time cheaper. */
  readonly ledgerMs: number;
}

export interface RentCurve {
  readonly targetBytes: number;
  readonly low: number;
  readonly high: number;
  readonly growth: number;
}

/** The rate climbs from `low` to `high` as all live state grows to the target, and `growth` times as steeply after. */
export function rentRate({ targetBytes, low, high, growth }: RentCurve, stateBytes: number): number {
  const climb = (bytes: number) => Math.ceil(((high - low) * bytes) / Math.max(1, targetBytes));
  const rate = stateBytes < targetBytes ? low + climb(stateBytes) : high + climb((stateBytes - targetBytes) * growth);
  return Math.max(LEAST_RENT_PER_KB, rate);
}

const keyOf = (id: number) => Buffer.concat([words(CONFIG_SETTING), words(id)]).toString("base64");
const long = (reader: XdrReader) => Number(reader.int64());

function readLedgerCost(reader: XdrReader) {
  // Eight limits on reading and writing come first.
  reader.take(32);
  const fees = { readEntry: long(reader), writeEntry: long(reader), readKb: long(reader) };
  const curve = { targetBytes: long(reader), low: long(reader), high: long(reader), growth: reader.uint32() };
  return { fees, curve };
}

function readArchival(reader: XdrReader) {
  const maxEntryTtl = reader.uint32();
  // The least TTL of a temporary entry.
  reader.take(4);
  return { maxEntryTtl, minPersistentTtl: reader.uint32(), rentLedgers: Math.max(1, long(reader)) };
}

function readWriteKb(reader: XdrReader): number {
  // The most entries in a footprint.
  reader.take(4);
  return long(reader);
}

function readCostModel(reader: XdrReader): CostModel {
  reader.expect(0, "ExtensionPoint");
  return { constant: long(reader), linear: long(reader) };
}

/** Gives readers of the settings' entries. `setting` throws for one that the node does not serve. */
export async function readSettings(
  client: SorobanRpcClient,
  ids: readonly number[],
  what: string,
  signal?: AbortSignal,
) {
  const { entries } = await client.getLedgerEntries(ids.map(keyOf), { signal });
  const find = (id: number) => {
    const entry = entries.find(({ key }) => key === keyOf(id));
    // An entry begins with its type and the setting's id.
    return entry && new XdrReader(Buffer.from(entry.xdr, "base64").subarray(8));
  };
  const setting = (id: number) => {
    const reader = find(id);
    if (!reader)
      throw new SiderealError("no_rent_settings", `The node does not serve the network's settings for ${what}`);
    return reader;
  };
  return { find, setting };
}

/** Throws if the node does not serve them. */
export async function readRentSettings(client: SorobanRpcClient, signal?: AbortSignal): Promise<RentSettings> {
  const { find, setting } = await readSettings(client, Object.values(SettingId), "rent", signal);
  const { fees, curve } = readLedgerCost(setting(SettingId.ledgerCost));
  const sizes = setting(SettingId.stateSizes).list(undefined, long);
  const stateBytes = Math.floor(sizes.reduce((sum, size) => sum + size, 0) / Math.max(1, sizes.length));
  return {
    ...fees,
    ...readArchival(setting(SettingId.archival)),
    rentPerKb: rentRate(curve, stateBytes),
    writeKb: readWriteKb(setting(SettingId.writeCost)),
    memoryCosts: setting(SettingId.memoryCosts).list(undefined, readCostModel),
    ledgerMs: find(SettingId.timing)?.uint32() || USUAL_LEDGER_MS,
  };
}

export const DAY_MS = 86_400_000;

/** How many ledgers close in a span of time, at the pace that validators aim for. */
export function ledgersIn(ms: number, { ledgerMs }: RentSettings): number {
  return Math.max(0, Math.ceil(ms / ledgerMs));
}
