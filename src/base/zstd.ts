import { createRequire } from "node:module";
import { SiderealError } from "./errors.js";

/** Gives the memory for a result. */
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
  /** Reads every frame. Throws `bad_compression`, or `too_large` if the result would exceed `maxBytes`. */
  decompress(bytes: Uint8Array, maxBytes: number, allocate?: Allocate): Buffer;
  compress(bytes: Uint8Array): Buffer;
}

/** The C functions under the package. Its own `decompress` lets a frame's header choose how much is allocated. */
interface Libzstd {
  readonly HEAPU8: Uint8Array;
  _malloc(size: number): number;
  _free(pointer: number): void;
  _ZSTD_decompress(target: number, capacity: number, source: number, size: number): number;
}

const FRAME_MAGIC = 0xfd2fb528;
const CHECKSUM_FLAG = 4;
const FIRST_CAPACITY = 16 * 1024 * 1024;

// ZSTD_ErrorCode, negated.
const TARGET_TOO_SMALL = -70;
const reasons = new Map([
  [-10, "it is not compressed with zstd"],
  [-22, "its zstd checksum does not match"],
  [-72, "its zstd data is cut short, or has stray bytes at the end"],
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

/** The bytes, or libzstd's error code. */
function decompressWithin(lib: Libzstd, bytes: Uint8Array, capacity: number, allocate: Allocate): Buffer | number {
  const source = lib._malloc(bytes.length + capacity);
  if (source === 0) throw new SiderealError("too_large", "there is not enough memory to decompress it");
  try {
    const target = source + bytes.length;
    lib.HEAPU8.set(bytes, source);
    const size = lib._ZSTD_decompress(target, capacity, source, bytes.length);
    if (size < 0) return size;
    const result = allocate(size);
    result.set(lib.HEAPU8.subarray(target, target + size));
    return result;
  } finally {
    lib._free(source);
  }
}

async function load(): Promise<Zstd> {
  const require = createRequire(import.meta.url);
  const { init, compress } = require("@bokuweb/zstd-wasm") as {
    init: () => Promise<void>;
    compress: (bytes: Uint8Array) => Uint8Array;
  };
  await init();
  // Not among the package's exports, which is why its version is pinned exactly.
  const { Module: lib } = createRequire(require.resolve("@bokuweb/zstd-wasm"))("./module.js") as { Module: Libzstd };
  let usualCapacity = FIRST_CAPACITY;
  return {
    decompress(bytes, maxBytes, allocate = (size) => Buffer.allocUnsafe(size)) {
      if (bytes.length === 0) throw new SiderealError("bad_compression", "it is empty");
      for (let capacity = Math.min(usualCapacity, maxBytes); ; capacity = Math.min(capacity * 4, maxBytes)) {
        const result = decompressWithin(lib, bytes, capacity, allocate);
        if (typeof result !== "number") {
          usualCapacity = Math.max(usualCapacity, capacity);
          return result;
        }
        if (result !== TARGET_TOO_SMALL) {
          throw new SiderealError("bad_compression", reasons.get(result) ?? "its zstd data is damaged");
        }
        if (capacity === maxBytes) {
          throw new SiderealError("too_large", `it decompresses to more than the limit of ${maxBytes} bytes`);
        }
      }
    },
    compress(bytes) {
      const result = compress(bytes);
      return Buffer.from(result.buffer, result.byteOffset, result.length);
    },
  };
}

let loaded: Promise<Zstd> | undefined;

/** Starts the WebAssembly build of libzstd, once a thread. Error messages are clauses, to follow a file's name. */
export function loadZstd(): Promise<Zstd> {
  loaded ??= load();
  return loaded;
}
