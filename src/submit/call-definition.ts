import type { Value } from "../chain/xdr/value.js";
import type { Occurrence } from "../decode/occurrence.js";

/** The condition ledger's state. It is the same whenever `buildArgs` runs, so a verifier can rebuild the call. */
export interface ChainState {
  ledgerSequence: number;
  closeTimeUnix: number;
  windowId?: string;
  dueMs?: number;
  event?: Occurrence;
  /** What a computation's read-only call gave when the window opened. */
  result?: Value;
  /** Under `forEach`, the window's item. Every integer in it is a bigint. */
  item?: Value;
}

/** Pure. Gives the arguments by position or by name. */
export type ArgBuilder<TArgs = unknown> = (state: ChainState) => TArgs;

/** The part of a worker that a submitter reads. */
export interface CallDefinition<TArgs = unknown> {
  /** The operator's account, G…. */
  operator: string;
  targetContractId: string;
  functionName: string;
  buildArgs?: ArgBuilder<TArgs>;
  feeBump?: { sourceAccount: string; maxFeeStroops: number };
}

/** Lets a whole worker be written in place, which TypeScript would refuse for its other fields. */
export type HasCall<TArgs> = CallDefinition<TArgs> | (CallDefinition<TArgs> & Record<string, unknown>);
