export interface LedgerStamp {
  readonly sequence: number;
  /** Unix seconds. */
  readonly closeTime: number;
}

export type TxStatus = "SUCCESS" | "FAILED";

/** An event whose topics and data are still XDR. */
export interface EventView {
  /** The id that getEvents gives. */
  readonly id: string;
  readonly type: "contract" | "system";
  /** The emitter's StrKey; empty when there is none. */
  readonly contractId: string;
  readonly txHash: string;
  /** Absent for fee events, which stand whether or not their transaction failed. */
  readonly txStatus: TxStatus | undefined;
  readonly bytes: Buffer;
  /** Where each topic's ScVal starts in `bytes`. */
  readonly topicsAt: readonly number[];
  readonly dataAt: number;
}

/** A transaction with its result. Members are worked out when first read. */
export interface TransactionView {
  /** Position in apply order, from 1. */
  readonly order: number;
  /** The outer hash of a fee bump, in hex. */
  readonly hash: string;
  readonly status: TxStatus;
  /** G form. */
  readonly source: string;
  /** G form. */
  readonly feeSource: string;
  readonly feeCharged: bigint;
}

/** What a source read of one ledger: all of it, or only the events or transactions that were asked for. */
export interface LedgerSlice extends LedgerStamp {
  /** In apply order, failed ones too. */
  readonly transactions: readonly TransactionView[];
  /** In id order. */
  readonly events: readonly EventView[];
}

/** A whole LedgerCloseMeta, walked but not decoded. */
export interface LedgerView extends LedgerSlice {
  readonly hash: string;
  readonly previousHash: string;
  readonly protocolVersion: number;
}

/** A top-level contract call. */
export interface ContractCall {
  readonly ledger: number;
  readonly closeTime: number;
  readonly order: number;
  readonly txHash: string;
  readonly status: TxStatus;
  /** The operation's effective source, in G form. */
  readonly by: string;
  readonly contractId: string;
  readonly functionName: string;
  /** Each argument's ScVal in base64. */
  readonly args: readonly string[];
}
