import { SiderealError } from "../../base/errors.js";
import { inPieces } from "../../base/in-pieces.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { contractEntries } from "../../decode/specs/imports/contract-entries.js";
import type { Simulation } from "../../submit/simulation/simulate.js";
import { persistentKeys } from "./footprint.js";
import { type ContractLife, type KeepAliveConfig, type KeepTerms, keepTermsOf } from "./keeping.js";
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
  /** Set if the target is listed under `keepAlive`. */
  readonly kept: { readonly contract: ContractLife; readonly terms: KeepTerms } | undefined;
}

export interface SurveyorOptions extends KeepAliveConfig {
  /** A read from before this ledger is a lagging node's, and is not used. */
  minLedger?: number;
  signal?: AbortSignal;
}

/** Reads the entries that calls pay rent for. It asks for nothing twice, so one is made for each round of work. */
export class Surveyor {
  private settings: Promise<RentSettings> | undefined;
  private readonly contracts = new Map<string, ContractLife>();
  private readonly entries = new Map<string, RentedEntry | undefined>();

  constructor(
    private readonly client: SorobanRpcClient,
    private readonly options: SurveyorOptions = {},
  ) {}

  /**
   * A call that is refused, as one that is not due is, gives no footprint. `earlierData`, the SorobanTransactionData of
   * an earlier call, then stands in for it. Throws if there is too little to go on.
   */
  async survey(contractId: string, simulation: Simulation | undefined, earlierData?: string): Promise<Survey> {
    if (simulation?.status === "failed" && simulation.retryable) {
      throw new SiderealError("unavailable", simulation.reason, { retryable: true });
    }
    const settings = await this.rentSettings();
    const now = simulation?.status === "ok" ? simulation : undefined;
    const data = now?.transactionData ?? earlierData;
    const keys =
      data === undefined ? (await this.contract(contractId)).entries.map(({ key }) => key) : persistentKeys(data);
    const terms = keepTermsOf(this.options).find((item) => item.contractId === contractId);
    const kept = terms && { terms, contract: await this.contract(contractId) };
    const unread = keys.filter((key) => !this.entries.has(key));
    for (const piece of inPieces(unread, KEYS_PER_REQUEST)) await this.read(piece, settings);
    return {
      settings,
      entries: keys.flatMap((key) => this.entries.get(key) ?? []),
      whole: data !== undefined,
      feeNow: now && Number(now.minResourceFee),
      kept,
    };
  }

  /** A contract's instance and code, and any entry that leads from the one to the other. Throws `not_found`. */
  async contract(contractId: string): Promise<ContractLife> {
    const known = this.contracts.get(contractId);
    if (known) return known;
    const settings = await this.rentSettings();
    let ledger = Infinity;
    const found = await contractEntries(contractId, async (key) => {
      const { entries, latestLedger } = await this.read([key], settings);
      ledger = Math.min(ledger, latestLedger);
      return entries.find((entry) => entry.key === key);
    });
    if ("missing" in found) throw new SiderealError("not_found", `This network does not have ${found.missing}`);
    const contract = { settings, ledger, entries: found.entries.flatMap(({ key }) => this.entries.get(key) ?? []) };
    this.contracts.set(contractId, contract);
    return contract;
  }

  private rentSettings(): Promise<RentSettings> {
    return (this.settings ??= readRentSettings(this.client, this.options.signal));
  }

  private async read(keys: string[], settings: RentSettings) {
    const { minLedger, signal } = this.options;
    const answer = await this.client.getLedgerEntries(keys, { minLedger, signal });
    for (const key of keys) this.entries.set(key, undefined);
    for (const entry of answer.entries) this.entries.set(entry.key, rentedEntry(entry, settings));
    return answer;
  }
}
