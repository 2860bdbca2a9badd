import { XdrReader } from "../../xdr/reader.js";
import { UnknownXdrError } from "../../xdr/walk.js";
import type { TransactionView, XdrPlace } from "../views.js";
import {
  type CallEvent,
  type ErrorEvent,
  ID_SIZE,
  type ReturnEvent,
  sameBytes,
  takeEmitter,
  takeHostEvent,
} from "./diagnostic.js";
import type { ErrorCode } from "./result-codes.js";

/** The host stops at 100 frames, so a trace that goes deeper than this is not a host's. */
const MAX_DEPTH = 128;

/** A contract that ran. Its id starts at `contractAt` in `bytes`. */
export interface Frame {
  readonly bytes: Buffer;
  readonly contractAt: number;
  readonly parent: Frame | undefined;
  /** How many frames are above it. */
  readonly depth: number;
  /** Absent if the frame is known only from what it emitted, since its `fn_call` was dropped. */
  readonly call?: CallEvent;
  /** The ScVal that it returned. Absent if it failed, or if its `fn_return` was dropped. */
  readonly returned?: XdrPlace;
  /** Whether it returned, and a frame above it then failed. */
  readonly isUndone: boolean;
  readonly hasFailed: boolean;
  readonly error?: TracedError;
  /** Whether the `fn_call` of a frame within it was dropped. */
  readonly hasGap: boolean;
}

/** A call as its `fn_call` event tells it. */
export type TracedCall = Frame & { readonly call: CallEvent };

export interface TracedError extends ErrorCode {
  /** Where it began, and not a caller that handed it on. Absent if no contract was running. */
  readonly raisedIn?: Frame;
  /** Set for a contract error that the host's own code raised, as it does only in an asset's contract. */
  readonly isBuiltIn?: boolean;
}

export interface CallTrace {
  /** Every call, the top-level one too, in the order in which they were made. */
  readonly calls: readonly TracedCall[];
  /** False if the node recorded no diagnostic events. */
  readonly isRecorded: boolean;
  /** Of a successful transaction: false if calls that stand may be missing from `calls`. */
  readonly isComplete: boolean;
  /** What ended a failed host function. */
  readonly error?: TracedError;
}

/** Of a call in a successful transaction: whether it returned and was not rolled back. */
export function stands({ returned, isUndone }: Frame): boolean {
  return returned !== undefined && !isUndone;
}

/**
 * Reads a transaction's calls from its diagnostic events.
 *
 * The host records `fn_call` before it opens the callee's frame, and `fn_return` only on success. A frame that fails
 * clears the success flag of the events recorded inside it, which its own `fn_call` is not. For a router R that
 * catches a failure of A, and then calls C:
 *
 *     emitter  topics             flag
 *     none     fn_call R route    true
 *     R        fn_call A f        true    never returns, so it does not count
 *     A        fn_call B g        false   B returned, but A's failure undid its work
 *     B        fn_return g        false
 *     A        error              false
 *     R        error              true    R is running again, so A's call is over
 *     R        fn_call C h        true
 *     C        fn_return h        true
 *     R        fn_return route    true
 *
 * Diagnostics have a budget of their own, and once it is spent the host drops them in silence. It also drops an event
 * whose values nest too deep. A trace is therefore complete only if every return has its call and the outermost is there.
 */
export function traceCalls(transaction: Pick<TransactionView, "diagnostics">): CallTrace {
  const stack = new CallStack();
  try {
    const { diagnostics } = transaction;
    for (const event of diagnostics) follow(event, stack);
    const { calls, isComplete, error } = stack;
    return { calls, isRecorded: diagnostics.length > 0, isComplete, error };
  } catch (error) {
    if (!(error instanceof UnknownXdrError)) throw error;
    return { calls: stack.calls, isRecorded: true, isComplete: false };
  }
}

function follow({ bytes, at }: XdrPlace, stack: CallStack): void {
  const reader = new XdrReader(bytes, at);
  const isUndone = !reader.bool();
  try {
    const emitterAt = takeEmitter(reader);
    const ended = stack.resume(bytes, emitterAt, isUndone);
    const event = takeHostEvent(reader);
    if (event?.kind === "fn_call") stack.enter(bytes, event);
    else if (event?.kind === "fn_return") stack.leave(bytes, event, isUndone);
    else if (event) stack.fail(event, ended);
  } catch (error) {
    // What was undone hides no call that stands.
    if (!isUndone || !(error instanceof UnknownXdrError)) throw error;
  }
}

type OpenFrame = { -readonly [Key in keyof Frame]: Frame[Key] };

const NO_FRAMES: readonly OpenFrame[] = [];

class CallStack {
  readonly calls: TracedCall[] = [];
  error: TracedError | undefined;
  private readonly open: OpenFrame[] = [];
  /** The newest error, until some contract shows that it has carried on. */
  private pending: TracedError | undefined;
  private hasEnded = false;
  private hasGap = false;

  get isComplete(): boolean {
    return this.hasEnded && !this.hasGap;
  }

  /** An event's emitter is the contract that is running, so calls that are still open above it are over. Gives those. */
  resume(bytes: Buffer, emitterAt: number, isUndone: boolean): readonly OpenFrame[] {
    const { open } = this;
    let kept = emitterAt < 0 ? 0 : open.length;
    while (kept > 0 && !isOf(open[kept - 1], bytes, emitterAt)) kept--;
    if (kept > 0 || emitterAt < 0) return kept === open.length ? NO_FRAMES : open.splice(kept);
    if (!isUndone) {
      this.hasGap = true;
      for (const frame of open) frame.hasGap = true;
    }
    this.push(bytes, emitterAt, undefined);
    return NO_FRAMES;
  }

  enter(bytes: Buffer, call: CallEvent): void {
    this.calls.push(this.push(bytes, call.contractAt, call));
    this.carryOn(this.open.at(-2));
  }

  leave(bytes: Buffer, { nameAt, dataAt }: ReturnEvent, isUndone: boolean): void {
    const frame = this.open.pop();
    this.carryOn(frame);
    if (!frame?.call || !sameName(frame.bytes, frame.call.nameAt, bytes, nameAt)) {
      this.hasGap ||= !isUndone;
      return;
    }
    frame.returned = { bytes, at: dataAt };
    frame.isUndone = isUndone;
    // In a deployment the deployer's authorization is an outermost call too, and the constructor is still to come.
    if (!isUndone) this.hasEnded = this.open.length === 0 && !sameName(bytes, nameAt, CHECK_AUTH, 0);
  }

  /** `ended` are the frames that this event has shown to be over. */
  fail({ kind, error, origin }: ErrorEvent, ended: readonly OpenFrame[]): void {
    const { pending } = this;
    const running = this.open.at(-1);
    const isSame = pending?.type === error?.type && pending?.code === error?.code;
    const isHandedOn = isSame && (origin === "passed-on" || kind === "host_fn_failed");
    const isBuiltIn = error?.type === "contract" && kind === "error" && origin === "host";
    this.pending = isHandedOn ? pending : error && { ...error, raisedIn: running, isBuiltIn };
    for (const frame of ended) {
      frame.hasFailed = true;
      frame.error ??= this.pending;
    }
    if (running) running.error = this.pending;
    if (kind === "host_fn_failed") this.error = this.pending;
  }

  /** A contract that calls or returns has caught whatever error came before. */
  private carryOn(frame: OpenFrame | undefined): void {
    this.pending = undefined;
    if (frame) frame.error = undefined;
  }

  private push<Call extends CallEvent | undefined>(bytes: Buffer, contractAt: number, call: Call) {
    const { open } = this;
    if (open.length >= MAX_DEPTH) throw new UnknownXdrError(`calls are nested more than ${MAX_DEPTH} deep`);
    const frame = {
      bytes,
      contractAt,
      parent: open.at(-1),
      depth: open.length,
      call,
      returned: undefined,
      isUndone: false,
      hasFailed: false,
      error: undefined,
      hasGap: false,
    };
    open.push(frame);
    return frame;
  }
}

const CHECK_AUTH = Buffer.from("\0\0\0\x0c__check_auth");

function isOf(frame: Frame | undefined, bytes: Buffer, idAt: number): boolean {
  return frame !== undefined && sameBytes(frame.bytes, frame.contractAt, bytes, idAt, ID_SIZE);
}

function sameName(a: Buffer, aAt: number, b: Buffer, bAt: number): boolean {
  return sameBytes(a, aAt, b, bAt, 4 + a.readInt32BE(aAt));
}
