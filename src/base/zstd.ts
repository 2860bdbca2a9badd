import { createRequire } from "node:module";
import type * as Libzstd from "zstd-napi/binding.js";
import { messageOf, SiderealError } from "./errors.js";

/** Lends memory of this size. What it lent before may be the same memory, and is no longer to be used. */
export type Allocate = (size: number) => Buffer;

/** Gives the same memory each time, which spares the page faults and collections of a fresh megabyte a ledger. */
export function reusedMemory(): Allocate {
  let memory = Buffer.alloc(0);
  return (size) => {
    if (size > memory.length) memory = Buffer.allocUnsafeSlow(size);
    return memory.subarray(0, size);
  };
}

interface Zstd {
  /**
   * Reads every frame, into memory from `allocate` if that is given. Throws `bad_compression`, or `too_large` if the
   * result would exceed `maxBytes`.
   */
  decompress(bytes: Uint8Array, maxBytes: number, allocate?: Allocate): Buffer;
  compress(bytes: Uint8Array): Buffer;
}

const FRAME_MAGIC = 0xfd2fb528;
const CHECKSUM_FLAG = 4;
/** Galexie's frames do not declare their size. Memory that is never written to costs nothing. */
const FIRST_CAPACITY = 16 * 1024 * 1024;

// The binding gives libzstd's errors by name.
const TARGET_TOO_SMALL = "Destination buffer is too small";
const reasons = new Map([
  ["Unknown frame descriptor", "it is not compressed with zstd"],
  ["Restored data doesn't match checksum", "its zstd checksum does not match"],
  ["Src size is incorrect", "its zstd data is cut short, or has stray bytes at the end"],
]);

/** Whether the bytes start with a zstd frame, or with one of the skippable frames that parallel compressors write. */
export function isZstd(bytes: Buffer): boolean {
  const magic = bytes.length >= 4 ? bytes.readUInt32LE(0) : 0;
  return magic === FRAME_MAGIC || magic >>> 4 === 0x184d2a5;
}

/** Whether the first frame ends in a checksum of its content, as those that Galexie writes do. */
export function hasZstdChecksum(bytes: Buffer): boolean {
  return bytes.length > 4 && bytes.readUInt32LE(0) === FRAME_MAGIC && (bytes.readUInt8(4) & CHECKSUM_FLAG) !== 0;
}

function loadAddon(): typeof Libzstd {
  try {
    return createRequire(import.meta.url)("zstd-napi/binding.js");
  } catch (cause) {
    throw new SiderealError("zstd_unavailable", `The zstd addon cannot be loaded: ${messageOf(cause).split("\n")[0]}`, {
      hint: "Let the install script of zstd-napi run: npm rebuild zstd-napi",
      cause,
    });
  }
}

async function load(): Promise<Zstd> {
  const lib = loadAddon();
  // All of libzstd's state is in a context, so a program may use the same package as it likes.
  const context = new lib.DCtx();
  const ownMemory = reusedMemory();
  let usualCapacity = FIRST_CAPACITY;

  /** Undefined if the result does not fit. */
  function decompressInto(target: Buffer, bytes: Uint8Array): Buffer | undefined {
    try {
      return target.subarray(0, context.decompress(target, bytes));
    } catch (error) {
      if (messageOf(error) === TARGET_TOO_SMALL) return undefined;
      throw new SiderealError("bad_compression", reasons.get(messageOf(error)) ?? "its zstd data is damaged");
    }
  }

  return {
    decompress(bytes, maxBytes, allocate) {
      if (bytes.length === 0) throw new SiderealError("bad_compression", "it is empty");
      for (let capacity = Math.min(usualCapacity, maxBytes); ; capacity = Math.min(capacity * 4, maxBytes)) {
        const result = decompressInto(room(allocate ?? ownMemory, capacity), bytes);
        if (result) {
          usualCapacity = Math.max(usualCapacity, capacity);
          return allocate ? result : Buffer.from(result);
        }
        if (capacity === maxBytes) {
          throw new SiderealError("too_large", `it decompresses to more than the limit of ${maxBytes} bytes`);
        }
      }
    },
    compress(bytes) {
      const target = ownMemory(lib.compressBound(bytes.length));
      return Buffer.from(target.subarray(0, lib.compress(target, bytes, lib.defaultCLevel())));
    },
  };
}

function room(allocate: Allocate, size: number): Buffer {
  try {
    return allocate(size);
  } catch (cause) {
    if (cause instanceof SiderealError) throw cause;
    throw new SiderealError("too_large", "there is not enough memory to decompress it", { cause });
  }
}

let loaded: Promise<Zstd> | undefined;

/** Loads libzstd, once a thread. Error messages are clauses, to follow a file's name. */
export function loadZstd(): Promise<Zstd> {
  loaded ??= load();
  return loaded;
}
