import { XdrReader } from "../../xdr/reader.js";
import { ScType } from "../../xdr/scval.js";
import { UnknownXdrError } from "../../xdr/walk.js";
import type { DiagnosticView, TransactionView } from "../views.js";

const ID_SIZE = 32;
const DIAGNOSTIC = 2;

/** A call as its `fn_call` event tells it. */
export interface TracedCall {
  readonly bytes: Buffer;
  /** Where the called contract's id starts in `bytes`. */
  readonly contractAt: number;
  readonly functionName: string;
  /** Where the ScVal that holds the arguments starts. */
  readonly dataAt: number;
}

interface CallTrace {
  /** The calls that returned and were not rolled back, the top-level one too, in the order in which they returned. */
  readonly calls: readonly TracedCall[];
  /** False if the transaction may have made other calls as well. */
  readonly isComplete: boolean;
}

/**
 * Reads a successful transaction's calls from its diagnostic events.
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
export function traceCalls(transaction: TransactionView): CallTrace {
  const stack = new CallStack();
  try {
    for (const event of transaction.diagnostics) follow(event, stack);
  } catch (error) {
    if (!(error instanceof UnknownXdrError)) throw error;
    return { calls: stack.returned, isComplete: false };
  }
  return { calls: stack.returned, isComplete: stack.isComplete };
}

function follow({ bytes, at }: DiagnosticView, stack: CallStack): void {
  const reader = new XdrReader(bytes, at);
  const inSuccessfulCall = reader.bool();
  if (!inSuccessfulCall) return;
  reader.expect(0, "ExtensionPoint");
  const emitter = reader.bool() ? idAt(bytes, reader.take(ID_SIZE)) : undefined;
  stack.unwindTo(emitter);
  // A contract chooses the topics of its own events but not their type, and the host starts its logs with `log`.
  if (reader.int32() !== DIAGNOSTIC) return;
  reader.expect(0, "ContractEventBody");
  const topics = reader.length();
  if (topics === 0 || reader.int32() !== ScType.symbol) return;
  const kind = reader.text(reader.length());
  if (kind === "fn_call") stack.enter(readCall(reader, topics));
  else if (kind === "fn_return") stack.leave(readSymbol(reader));
}

/** After `fn_call` the topics are the contract's id, as bytes, and the function's name. */
function readCall(reader: XdrReader, topics: number): TracedCall {
  if (topics !== 3) throw new UnknownXdrError(`a fn_call event has ${topics} topics`);
  reader.expect(ScType.bytes, "type of callee");
  reader.expect(ID_SIZE, "size of callee");
  const contractAt = reader.take(ID_SIZE);
  const functionName = readSymbol(reader);
  return { bytes: reader.bytes, contractAt, functionName, dataAt: reader.at };
}

function readSymbol(reader: XdrReader): string {
  reader.expect(ScType.symbol, "type of function name");
  return reader.text(reader.length());
}

function idAt(bytes: Buffer, at: number): string {
  return bytes.toString("latin1", at, at + ID_SIZE);
}

class CallStack {
  readonly returned: TracedCall[] = [];
  private readonly open: { readonly callee: string; readonly call: TracedCall }[] = [];
  private hasEnded = false;
  private hasGap = false;

  get isComplete(): boolean {
    return this.hasEnded && !this.hasGap;
  }

  /** An event's emitter is the contract that is running, so calls that are still open above it have failed. */
  unwindTo(emitter: string | undefined): void {
    while (this.open.length > 0 && this.open.at(-1)?.callee !== emitter) this.open.pop();
  }

  enter(call: TracedCall): void {
    this.open.push({ callee: idAt(call.bytes, call.contractAt), call });
  }

  leave(functionName: string): void {
    const call = this.open.pop()?.call;
    if (call?.functionName !== functionName) {
      this.hasGap = true;
      return;
    }
    this.returned.push(call);
    // In a deployment the deployer's authorization is an outermost call too, and the constructor is still to come.
    this.hasEnded = this.open.length === 0 && functionName !== "__check_auth";
  }
}
