// Checks every byte of a ledger in WebAssembly, which allocates nothing and needs no warming up.
import { messageOf, SiderealError } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";
import type { Allocate } from "../../base/zstd.js";
import { OUTLINER, WORD_SEARCH } from "./outliner.generated.js";
import { skipLedgerCloseMeta } from "./skip.generated.js";
import { walk, XdrError } from "./walk.js";

export interface Outline {
  /** Pairs of a `Mark` and the position that it marks, in the order of the bytes. */
  readonly marks: Int32Array;
  readonly end: number;
}

/** Outlines the LedgerCloseMeta at `start`. Throws XdrError unless all of it is there. */
export type Outliner = (start: number) => Outline;

/** Node has this global, but its types come only with those of browsers. */
declare const WebAssembly: {
  Module: new (code: Uint8Array) => object;
  Memory: new (pages: { initial: number; maximum: number }) => { buffer: ArrayBuffer };
  Instance: new <Exports>(module: object, imports: object) => { exports: Exports };
  validate(code: Uint8Array): boolean;
};

interface Walker {
  readonly marks: { value: number };
  walk(at: number): number;
}

interface WordSearch {
  holds(word: number, start: number, end: number): number;
}

const PAGE = 65_536;
const MAX_BYTES = 2 ** 30;
/** Room for any one ledger. Memory that is never written to costs nothing. */
const USUAL_BYTES = 16 * 1024 * 1024;

const compiled = new Map<string, object>();

function instantiate<Exports>(base64: string, memory: object): Exports {
  const module = getOrAdd(compiled, base64, () => new WebAssembly.Module(Buffer.from(base64, "base64")));
  return new WebAssembly.Instance<Exports>(module, { host: { memory } }).exports;
}

function memoryOf(pages: number) {
  try {
    return new WebAssembly.Memory({ initial: pages, maximum: pages });
  } catch (cause) {
    throw new SiderealError("wasm_unavailable", `Ledgers are read in WebAssembly, which fails: ${messageOf(cause)}`, {
      hint: "Run Node without --jitless, and with no limit on virtual memory (ulimit -v).",
      cause,
    });
  }
}

const workspaces = new WeakMap<ArrayBufferLike, Workspace>();

/** Memory that the walker can read. Its second half is for marks, which take less room than what they mark. */
class Workspace {
  readonly bytes: Buffer;
  /** On a processor without SIMD it finds every word, so that no ledger is passed over. */
  readonly search: WordSearch;
  private readonly walker: Walker;

  constructor(size: number) {
    if (size > MAX_BYTES) throw new XdrError(`its ${size} bytes are over the limit of ${MAX_BYTES}`);
    const pages = Math.ceil(size / PAGE);
    const memory = memoryOf(2 * pages);
    this.walker = instantiate(OUTLINER, memory);
    const hasSimd = WebAssembly.validate(Buffer.from(WORD_SEARCH, "base64"));
    this.search = hasSimd ? instantiate(WORD_SEARCH, memory) : { holds: () => 1 };
    this.bytes = Buffer.from(memory.buffer, 0, pages * PAGE);
    workspaces.set(memory.buffer, this);
  }

  /** Undefined unless a whole ledger lies between `start` and `limit`. */
  outline(start: number, limit: number): Outline | undefined {
    const { walker, bytes } = this;
    walker.marks.value = bytes.length;
    let end: number;
    try {
      end = walker.walk(start) >>> 0;
    } catch {
      return undefined;
    }
    // The walker only moves forward, so it has read nothing beyond the limit unless it ends there.
    if (end > limit) return undefined;
    return { marks: new Int32Array(bytes.buffer.slice(bytes.length, walker.marks.value)), end };
  }
}

/** Lends the same memory each time. What is decompressed into it is outlined without being copied. */
export function outlinedMemory(): Allocate {
  let workspace: Workspace | undefined;
  return (size) => {
    if (!workspace || size > workspace.bytes.length) workspace = new Workspace(size);
    return workspace.bytes.subarray(0, size);
  };
}

function workspaceUnder(bytes: Buffer): Workspace | undefined {
  return bytes.byteOffset === 0 ? workspaces.get(bytes.buffer) : undefined;
}

let shared: Workspace | undefined;

function withCopyOf(bytes: Buffer): Workspace {
  shared ??= new Workspace(USUAL_BYTES);
  const workspace = bytes.length > USUAL_BYTES ? new Workspace(bytes.length) : shared;
  workspace.bytes.set(bytes);
  return workspace;
}

/** For the ledgers in `bytes`. It is good until this is next called. */
export function outlinerOf(bytes: Buffer): Outliner {
  const workspace = workspaceUnder(bytes) ?? withCopyOf(bytes);
  return (start) => {
    const outline = workspace.outline(start, bytes.length);
    if (outline) return outline;
    // The skipper comes from the same schema, and says what is wrong.
    walk(bytes, start, skipLedgerCloseMeta);
    throw new Error(`The outliner refuses the ledger at byte ${start}, and the skipper does not`);
  };
}

/**
 * Gives true only if the 32-byte key that a payload starts with is nowhere in the XDR between `start` and `end`. Keys lie
 * on whole words, and one word of a key is rare enough. It is taken from the middle, since people choose keys by their ends.
 */
export function keySearch(bytes: Buffer, start: number, end: number): (payload: Buffer) => boolean {
  const holds = (word: number) => {
    const inPlace = workspaceUnder(bytes);
    if (inPlace) return inPlace.search.holds(word, start, end);
    return withCopyOf(bytes.subarray(start, end)).search.holds(word, 0, end - start);
  };
  // Each kind of occurrence asks about the same addresses.
  const known = new Map<number, number>();
  return (payload) => getOrAdd(known, payload.readInt32LE(16), holds) === 0;
}
