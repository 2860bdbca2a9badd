import type { OperationBody, OperationResult } from "../xdr/operations.generated.js";
import type { ErrorCode } from "./calls/result-codes.js";

export interface LedgerStamp {
  readonly sequence: number;
  /** Unix seconds. */
  readonly closeTime: number;
}

export type TxStatus = "SUCCESS" | "FAILED";

export interface Memo {
  readonly type: "none" | "text" | "id" | "hash" | "return";
  readonly value: string | bigint | null;
  /** How `value` spells the memo's bytes. Text that is not UTF-8 is `0x` hex, which a text could also read. */
  readonly encoding: "utf8" | "hex" | null;
}

/** An event whose topics and data are still XDR. If an RPC sent it malformed, reading its bytes throws XdrError. */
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
  /** Where the emitter's 32 bytes start; -1 when there is none. */
  readonly contractAt: number;
  /** `topicsAt[0]` without walking the others; -1 when there are no topics. */
  readonly firstTopicAt: number;
  /** The index of the operation that emitted it. Absent for fee events. */
  readonly operation: number | undefined;
  /** Of an event from getEvents: the same with only its first topic, which may be readable when the rest is not. */
  readonly head?: EventView;
}

/** `contractAt` is where the 32 bytes of an event's emitter start, or -1 if it has none. */
export type EmitterTest = (bytes: Buffer, contractAt: number) => boolean;

/** Where a value that is still XDR starts. It may not have been walked. */
export interface XdrPlace {
  readonly bytes: Buffer;
  readonly at: number;
}

export interface OperationView {
  /** Position in its transaction, from 0. */
  readonly index: number;
  /** The XDR OperationType. */
  readonly type: number;
  /** Its own source or else its transaction's, in G form. */
  readonly source: string;
  /** Decoded anew on each read. */
  readonly body: OperationBody;
  readonly bytes: Buffer;
  /** Where the MuxedAccount of `source` starts in `bytes`. */
  readonly sourceAt: number;
  readonly bodyAt: number;
}

/** What was signed. Of a fee bump, everything but `feeSourceAt` is the inner transaction's. */
export interface EnvelopeView {
  readonly bytes: Buffer;
  /** Where each MuxedAccount starts in `bytes`. */
  readonly sourceAt: number;
  readonly feeSourceAt: number;
  /** Where the Memo starts in `bytes`. */
  readonly memoAt: number;
  readonly memo: Memo;
  readonly operations: readonly OperationView[];
  /** In a ledger this costs a hash, so leave it until the envelope has matched. */
  readonly transaction: TransactionView;
}

/** A transaction with its result. Members are worked out when first read. */
export interface TransactionView {
  /** Position in apply order, from 1. */
  readonly order: number;
  /** The outer hash of a fee bump, in hex. */
  readonly hash: string;
  /** The hash of the transaction inside a fee bump; otherwise `hash`. */
  readonly innerHash: string;
  readonly status: TxStatus;
  /** G form. */
  readonly source: string;
  /** G form. */
  readonly feeSource: string;
  readonly feeCharged: bigint;
  readonly envelope: EnvelopeView;
  /** One for each operation, or none if it failed before them. In a failed transaction, successes were undone. */
  readonly results: readonly OperationResult[];
  /** The first failed operation's code, or else the transaction's own. */
  readonly resultCode: ErrorCode;
  /** The ScVal that a successful host function gave. Found anew on each read, which may throw XdrError. */
  readonly returnValue: XdrPlace | undefined;
  /** The events that its meta recorded, in id order: the fee, then its operations', then any refund. None is derived. */
  readonly events: readonly EventView[];
  /** Its DiagnosticEvents; empty if the node recorded none. Found anew on each read, which may throw XdrError. */
  readonly diagnostics: readonly XdrPlace[];
}

/** Finds an address in a ledger's bytes, which is far quicker than telling who is a party to what. */
export interface KeySearch {
  /**
   * A position within each copy of the 32-byte key that an address's payload starts with, and perhaps a few others.
   * Undefined if it may be anywhere: the search gives up after `limit` places.
   */
  placesOf(payload: Buffer, limit: number): readonly number[] | undefined;
  /** Those that one of the places lies in, and perhaps a few others. */
  envelopesAt(places: readonly number[]): readonly EnvelopeView[];
  eventsAt(places: readonly number[]): readonly EventView[];
}

/** What a source read of one ledger: all of it, or only the events or transactions that were asked for. */
export interface LedgerSlice extends LedgerStamp {
  /** In apply order, failed ones too. */
  readonly transactions: readonly TransactionView[];
  /**
   * In id order. Where a ledger recorded no events for fees and classic operations, they are derived when this is
   * first read, which may throw `ledger_undecodable` or `wrong_network`.
   */
  readonly events: readonly EventView[];
  /** Set where `events` is derived. A reader that needs no asset events can take these, and spare that work. */
  readonly recordedEvents?: readonly EventView[];
  /**
   * One for each transaction whose fee events are not all in `events`, since getTransactions did not show enough to
   * derive them. It has the id, contract and topics of the charge, and no true amount: it must never be reported.
   */
  readonly unknownFees?: readonly EventView[];
  /** The envelopes of `transactions` in any order, where that is cheaper than going through each transaction. */
  readonly envelopes?: readonly EnvelopeView[];
  /** Absent where events are derived: an asset's contract is then in no bytes. */
  readonly search?: KeySearch;
  /** Those of `events` whose emitter passes, without making views of the others. Absent where events are derived. */
  readonly eventsFrom?: (isWanted: EmitterTest) => readonly EventView[];
}

/** A whole LedgerCloseMeta, walked but not decoded. */
export interface LedgerView extends LedgerSlice {
  readonly hash: string;
  readonly previousHash: string;
  readonly protocolVersion: number;
  /** In Unix milliseconds. Headers have it from protocol 30. */
  readonly closeTimeMs: number | undefined;
  readonly envelopes: readonly EnvelopeView[];
}

/** A contract call, made by an operation itself or through other contracts. */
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
  /**
   * What the arguments may have been instead. In a call through another contract, `f(void)` looks like `f()` and
   * `f([a, b])` like `f(a, b)`. The call has a window's arguments if either list equals them.
   */
  readonly otherArgs?: readonly string[];
}
