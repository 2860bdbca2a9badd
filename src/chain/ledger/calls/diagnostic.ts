// Reads the head of a DiagnosticEvent. The values in it stay XDR, so they may be of any size and any protocol.
import { XdrReader } from "../../xdr/reader.js";
import { ScType } from "../../xdr/scval.js";
import { readScError } from "../../xdr/scval-parts.generated.js";
import { UnknownXdrError } from "../../xdr/walk.js";
import { armOf, type ErrorCode } from "./result-codes.js";

export const ID_SIZE = 32;
const DIAGNOSTIC = 2;

/** How the host describes an error that a frame only hands on, and one that a Wasm contract raises itself. */
const PASSED_ON = /^(contract (try_)?call failed|escalating error)/;
const RAISED_IN_WASM = /^(failing with contract error|escalating Ok\()/;

export interface CallEvent {
  readonly kind: "fn_call";
  /** Where the called contract's id starts. */
  readonly contractAt: number;
  /** A length, then the function's name. */
  readonly nameAt: number;
  /** Where the ScVal that holds the arguments starts. */
  readonly dataAt: number;
}

export interface ReturnEvent {
  readonly kind: "fn_return";
  readonly nameAt: number;
  /** Where the result's ScVal starts. */
  readonly dataAt: number;
}

export interface ErrorEvent {
  /** stellar-core adds `host_fn_failed` after the host's events, with the error that ended the operation. */
  readonly kind: "error" | "host_fn_failed";
  /** Undefined if it is of a later protocol. */
  readonly error: ErrorCode | undefined;
  readonly origin: "passed-on" | "wasm" | "host";
}

/** Moves past the start of an event, after its success flag. Gives where its emitter's id starts, or -1 if it has none. */
export function takeEmitter(reader: XdrReader): number {
  reader.expect(0, "ExtensionPoint");
  return reader.bool() ? reader.take(ID_SIZE) : -1;
}

/** Reads on from the emitter. Undefined for an event that is no call, return or error. */
export function takeHostEvent(reader: XdrReader): CallEvent | ReturnEvent | ErrorEvent | undefined {
  // A contract chooses the topics of its own events but not their type, and the host starts its logs with `log`.
  if (reader.int32() !== DIAGNOSTIC) return undefined;
  reader.expect(0, "ContractEventBody");
  const topics = reader.length();
  if (topics === 0 || reader.int32() !== ScType.symbol) return undefined;
  const kind = takeKind(reader);
  if (kind === "fn_call") return takeCall(reader, topics);
  if (kind === "fn_return") return { kind, nameAt: takeSymbol(reader), dataAt: reader.at };
  return kind && topics === 2 ? takeError(reader, kind) : undefined;
}

const KINDS = (["fn_call", "fn_return", "error", "host_fn_failed"] as const).map((kind) => ({
  kind,
  spelling: Buffer.from(kind),
}));

function takeKind(reader: XdrReader) {
  const size = reader.length();
  const at = reader.take(size);
  return KINDS.find(({ spelling }) => spelling.length === size && sameBytes(spelling, 0, reader.bytes, at, size))?.kind;
}

/** For a few bytes, a loop is several times as fast as Buffer's `compare`. */
export function sameBytes(a: Buffer, aAt: number, b: Buffer, bAt: number, size: number): boolean {
  for (let offset = 0; offset < size; offset++) if (a[aAt + offset] !== b[bAt + offset]) return false;
  return true;
}

/** After `fn_call` the topics are the contract's id, as bytes, and the function's name. */
function takeCall(reader: XdrReader, topics: number): CallEvent {
  if (topics !== 3) throw new UnknownXdrError(`a fn_call event has ${topics} topics`);
  reader.expect(ScType.bytes, "type of callee");
  reader.expect(ID_SIZE, "size of callee");
  return { kind: "fn_call", contractAt: reader.take(ID_SIZE), nameAt: takeSymbol(reader), dataAt: reader.at };
}

function takeSymbol(reader: XdrReader): number {
  reader.expect(ScType.symbol, "type of function name");
  const nameAt = reader.at;
  reader.take(reader.length());
  return nameAt;
}

function takeError(reader: XdrReader, kind: ErrorEvent["kind"]): ErrorEvent | undefined {
  if (reader.int32() !== ScType.error) return undefined;
  try {
    const [type, name] = armOf<string | number>(readScError(reader));
    const error = { type, code: reader.rewind().uint32(), name: typeof name === "string" ? name : null };
    const message = takeMessage(reader);
    const origin = PASSED_ON.test(message) ? "passed-on" : RAISED_IN_WASM.test(message) ? "wasm" : "host";
    return { kind, error, origin };
  } catch (error) {
    if (error instanceof UnknownXdrError) return { kind, error: undefined, origin: "host" };
    throw error;
  }
}

/** An error's data is the host's message, or a vec that starts with it. What a contract chose comes only after it. */
function takeMessage(reader: XdrReader): string {
  let type = reader.int32();
  if (type === ScType.vec && reader.bool() && reader.length() > 0) type = reader.int32();
  return type === ScType.string ? reader.text(Math.min(reader.length(), 64)) : "";
}
