import type { xdr } from "@stellar/stellar-sdk";

/** A ledger entry. Contract data and code also have the last ledger in which they are live. */
export interface StoredEntry {
  entry: xdr.LedgerEntry;
  liveUntil?: number;
}

/** Ledger state, read-only. Archived and expired entries are returned too: compare `liveUntil` with the ledger. */
export interface StateView {
  get(key: xdr.LedgerKey): StoredEntry | undefined;
}

/** The ledger that a call runs in: the latest for a simulation, the closing one for a transaction. */
export interface LedgerInfo {
  sequence: number;
  /** Unix seconds. */
  closeTime: number;
  networkPassphrase: string;
  baseReserve: number;
  minTemporaryTtl: number;
  minPersistentTtl: number;
  maxEntryTtl: number;
  /** Multiplies the rent rate. It is 1 unless a test makes rent rise. */
  rentFactor: number;
}

export type SorobanOperation = Extract<
  xdr.OperationBody,
  { type: "invokeHostFunction" | "extendFootprintTtl" | "restoreFootprint" }
>;

interface HostRequest {
  ledger: LedgerInfo;
  state: StateView;
  /** The operation's effective source, in G form. */
  source: string;
  operation: SorobanOperation;
}

export interface SimulateRequest extends HostRequest {
  /** The envelope's own data, which names the keys to extend or restore. */
  sorobanData?: xdr.SorobanTransactionData;
  authMode: "enforce" | "record" | "record_allow_nonroot";
  instructionLeeway: number;
  /** Record address credentials in their V2 form. */
  useUpgradedAuth: boolean;
}

export interface ApplyRequest extends HostRequest {
  sorobanData: xdr.SorobanTransactionData;
  /** Size of the (inner) envelope in bytes. */
  transactionSize: number;
  /** 32 bytes that seed the contracts' random numbers. */
  seed: Uint8Array;
}

/** The new state of one key: `after` is absent for a deleted entry. A change of TTL alone repeats the entry. */
export interface EntryChange {
  key: xdr.LedgerKey;
  after?: StoredEntry;
}

export type Simulation =
  | {
      ok: true;
      /** Footprint, resources and resource fee, margins included. */
      sorobanData: xdr.SorobanTransactionData;
      /** Invocations only. */
      returnValue?: xdr.ScVal;
      auth: xdr.SorobanAuthorizationEntry[];
      diagnostics: xdr.DiagnosticEvent[];
      changes: EntryChange[];
      /** Set when archived entries must first be restored by a transaction of their own. */
      restore?: xdr.SorobanTransactionData;
    }
  /** `error` is the text that stellar-rpc gives, such as `HostError: Error(Contract, #3)` and then the log. */
  | {
      ok: false;
      error: string;
      diagnostics: xdr.DiagnosticEvent[];
      /** What the call had touched when it failed, if the host knows. */
      footprint?: xdr.LedgerFootprint;
    };

export type FailureCode =
  "malformed" | "trapped" | "resourceLimitExceeded" | "entryArchived" | "insufficientRefundableFee";

/** A failure changes no state, and the whole refundable part of its fee goes back. */
export type Applied =
  | {
      code: "success";
      /** Invocations only. */
      returnValue?: xdr.ScVal;
      changes: EntryChange[];
      events: xdr.ContractEvent[];
      diagnostics: xdr.DiagnosticEvent[];
      /** Stroops spent on rent, events and the return value. The sandbox fails a call that declared too little. */
      refundableFee: bigint;
      /** The part of `refundableFee` that is rent. */
      rentFee: bigint;
    }
  | { code: FailureCode; diagnostics: xdr.DiagnosticEvent[] };

/** What a host charges for state, in stroops. */
export interface RentRates {
  /** For 1 KiB and 1,215 ledgers, before `rentFactor`. */
  rentKb: number;
  diskReadEntry: number;
  diskReadKb: number;
  writeEntry: number;
  writeKb: number;
  per10kInstructions: number;
  historyKb: number;
  eventsKb: number;
  bandwidthKb: number;
  /** By ContractCostType. They give the memory that parsed code pays rent for. */
  memoryCosts: xdr.ContractCostParamEntry[];
}

/**
 * Runs Soroban operations for a sandbox. It keeps no ledger state, and is asked one thing at a time.
 * Signatures on the envelope, sequence numbers, fee charges, refunds and `lastModifiedLedgerSeq` are the sandbox's.
 */
export interface Host {
  /** The protocol of the ledgers that the sandbox closes: 23 or later. */
  readonly protocolVersion: number;
  simulate(request: SimulateRequest): Promise<Simulation>;
  apply(request: ApplyRequest): Promise<Applied>;
  /**
   * The part of the resource fee that the declared resources and the envelope's size cost, whatever happens.
   * Undefined when the resources exceed the network's limits.
   */
  nonRefundableFee(sorobanData: xdr.SorobanTransactionData, transactionSize: number): Promise<bigint | undefined>;
  /** The most instructions that a transaction may declare. Nodes serve it as a network setting. */
  readonly maxInstructions?: number;
  /** Nodes serve these as network settings. */
  readonly rentRates?: RentRates;
  /** Called when the sandbox stops. */
  close(): Promise<void>;
}
