// Checks every byte of a ledger in WebAssembly, which allocates nothing and needs no warming up.
import { messageOf, SiderealError } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";
import type { Allocate } from "../../base/zstd.js";
import { OUTLINER, WORD_SEARCH } from "./outliner.generated.js";
import { skipLedgerCloseMeta } from "./skip.generated.js";
import { viewOf, walk, XdrError } from "./walk.js";

export interface Outline {
  /** Pairs of a `Mark` and the position that it marks, in the order of the bytes. */
  readonly marks: Int32Array;
  readonly start: number;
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
/** The pieces in which a ledger that holds a word is searched again, to find where. */
const SEARCH_STEP = 1024;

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
  /** Undefined on a processor without SIMD. */
  private readonly search: WordSearch | undefined;
  private readonly walker: Walker;

  constructor(size: number) {
    if (size > MAX_BYTES) throw new XdrError(`its ${size} bytes are over the limit of ${MAX_BYTES}`);
    const pages = Math.ceil(size / PAGE);
    const memory = memoryOf(2 * pages);
    this.walker = instantiate(OUTLINER, memory);
    const hasSimd = WebAssembly.validate(Buffer.from(WORD_SEARCH, "base64"));
    this.search = hasSimd ? instantiate(WORD_SEARCH, memory) : undefined;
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
    return { marks: new Int32Array(bytes.buffer.slice(bytes.length, walker.marks.value)), start, end };
  }

  placesOf(word: number, start: number, end: number, limit: number): number[] | undefined {
    const { search, bytes } = this;
    if (!search) return undefined;
    const places: number[] = [];
    if (!search.holds(word, start, end)) return places;
    const view = viewOf(bytes);
    for (let from = start; from < end; from += SEARCH_STEP) {
      const to = Math.min(from + SEARCH_STEP, end);
      if (!search.holds(word, from, to)) continue;
      for (let at = from; at < to; at += 4) if (view.getInt32(at, true) === word) places.push(at);
      if (places.length > limit) return undefined;
    }
    return places;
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
 * Where a little-endian word lies among those between `start` and `end`. Undefined if it is in more than `limit` places,
 * or if the processor cannot search.
 */
export function placesOfWord(
  bytes: Buffer,
  { start, end }: Pick<Outline, "start" | "end">,
  word: number,
  limit: number,
): number[] | undefined {
  const inPlace = workspaceUnder(bytes);
  if (inPlace) return inPlace.placesOf(word, start, end, limit);
  const inCopy = withCopyOf(bytes.subarray(start, end)).placesOf(word, 0, end - start, limit);
  return inCopy?.map((at) => start + at);
}
