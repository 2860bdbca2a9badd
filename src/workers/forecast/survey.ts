import { SiderealError } from "../../base/errors.js";
import { inPieces } from "../../base/in-pieces.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { RpcLedgerEntry } from "../../chain/rpc/methods.js";
import { codeKey } from "../../decode/specs/imports/code-entries.js";
import { codeFromEntries } from "../../decode/specs/imports/import-step.js";
import type { Simulation } from "../../submit/simulation/simulate.js";
import { persistentKeys } from "./footprint.js";
import { type RentedEntry, rentedEntry } from "./rent.js";
import { type RentSettings, readRentSettings } from "./rent-settings.js";

const KEYS_PER_REQUEST = 200;

/** What can be learnt today about the fee of a call. */
export interface Survey {
  readonly settings: RentSettings;
  readonly entries: readonly RentedEntry[];
  /** False if the call's footprint is not known, which leaves just the target's instance and code. */
  readonly whole: boolean;
  /** Simulation's resource fee, if the call would succeed now. */
  readonly feeNow: number | undefined;
}

/** Reads the entries that calls pay rent for. It asks for nothing twice, so one is made for each round of work. */
export class Surveyor {
  private settings: Promise<RentSettings> | undefined;
  private readonly targetKeys = new Map<string, string[]>();
  private readonly entries = new Map<string, RentedEntry | undefined>();

  constructor(
    private readonly client: SorobanRpcClient,
    private readonly signal?: AbortSignal,
  ) {}

  /**
   * A call that is refused, as one that is not due is, gives no footprint. `earlierData`, the SorobanTransactionData of
   * an earlier call, then stands in for it. Throws if there is too little to go on.
   */
  async survey(contractId: string, simulation: Simulation | undefined, earlierData?: string): Promise<Survey> {
    if (simulation?.status === "failed" && simulation.retryable) {
      throw new SiderealError("unavailable", simulation.reason, { retryable: true });
    }
    this.settings ??= readRentSettings(this.client, this.signal);
    const settings = await this.settings;
    const now = simulation?.status === "ok" ? simulation : undefined;
    const data = now?.transactionData ?? earlierData;
    const keys = data === undefined ? await this.keysOf(contractId, settings) : persistentKeys(data);
    const unread = keys.filter((key) => !this.entries.has(key));
    for (const piece of inPieces(unread, KEYS_PER_REQUEST)) await this.read(piece, settings);
    return {
      settings,
      entries: keys.flatMap((key) => this.entries.get(key) ?? []),
      whole: data !== undefined,
      feeNow: now && Number(now.minResourceFee),
    };
  }

  private async read(keys: string[], settings: RentSettings): Promise<RpcLedgerEntry[]> {
    const { entries } = await this.client.getLedgerEntries(keys, { signal: this.signal });
    for (const key of keys) this.entries.set(key, undefined);
    for (const entry of entries) this.entries.set(entry.key, rentedEntry(entry, settings));
    return entries;
  }

  /** A contract's instance and code, and any entry that leads from the one to the other. */
  private async keysOf(contractId: string, settings: RentSettings): Promise<string[]> {
    const known = this.targetKeys.get(contractId);
    if (known) return known;
    const fetched: RpcLedgerEntry[] = [];
    let step = codeFromEntries(contractId, fetched);
    while (step.status === "needs") {
      const { key, holds } = step;
      const entry = (await this.read([key], settings)).find((candidate) => candidate.key === key);
      if (!entry) throw new SiderealError("not_found", `This network does not have ${holds}`);
      fetched.push(entry);
      step = codeFromEntries(contractId, fetched);
    }
    const keys = fetched.map(({ key }) => key);
    if (step.wasmHash !== undefined) keys.push(codeKey(Buffer.from(step.wasmHash, "hex")));
    this.targetKeys.set(contractId, keys);
    return keys;
  }
}
