import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import * as theirs from "zstd-napi";
import { isZstd, loadZstd, reusedMemory } from "./zstd.js";

const zstd = await loadZstd();
const text = Buffer.from("ledger ".repeat(1000));

/** A frame that does not declare its size, as streaming writers make them: one run-length block for each count. */
function frameOfRuns(counts: number[]) {
  const blocks = counts.map((count, index) => {
    const block = Buffer.alloc(4, 7);
    block.writeUIntLE((count << 3) | 2 | Number(index === counts.length - 1), 0, 3);
    return block;
  });
  return Buffer.concat([Buffer.from("28b52ffd0058", "hex"), ...blocks]);
}

test("reads concatenated and skippable frames", () => {
  const skippable = Buffer.from("502a4d1802000000abcd", "hex");
  const bytes = Buffer.concat([skippable, zstd.compress(text), zstd.compress(text)]);
  expect(isZstd(bytes)).toBe(true);
  expect(isZstd(text)).toBe(false);
  expect(zstd.decompress(bytes, 14_000).toString()).toBe("ledger ".repeat(2000));
});

test("reads a large frame of undeclared size", () => {
  const result = zstd.decompress(frameOfRuns(Array(200).fill(100_000)), 2 ** 28);
  expect(result.equals(Buffer.alloc(20_000_000, 7))).toBe(true);
});

test("holds the limit whether or not a frame declares its size", () => {
  expect(() => zstd.decompress(zstd.compress(text), 6999)).toThrow("limit of 6999 bytes");
  expect(() => zstd.decompress(frameOfRuns([7000]), 6999)).toThrow("limit of 6999 bytes");
  expect(zstd.decompress(frameOfRuns([7000]), 7000)).toHaveLength(7000);
});

test("says what is wrong with bad input", () => {
  expect(() => zstd.decompress(Buffer.alloc(0), 100)).toThrow("empty");
  expect(() => zstd.decompress(gzipSync(text), 10_000)).toThrow("not compressed with zstd");
  expect(() => zstd.decompress(zstd.compress(text).subarray(0, -3), 10_000)).toThrow("cut short");
  expect(() => zstd.decompress(Buffer.concat([zstd.compress(text), text]), 10_000)).toThrow("stray bytes");
});

test("checks the checksum of every frame", () => {
  const frame = theirs.compress(text, { checksumFlag: true });
  const bytes = Buffer.concat([frame, frame]);
  expect(zstd.decompress(bytes, 14_000)).toHaveLength(14_000);
  bytes[bytes.length - 1]! ^= 1;
  expect(() => zstd.decompress(bytes, 14_000)).toThrow("checksum does not match");
});

test("a result outlives later calls, unless it is in lent memory", () => {
  const [other, lend] = [zstd.compress(Buffer.alloc(7000)), reusedMemory()];
  const [own, lent] = [zstd.decompress(zstd.compress(text), 7000), zstd.decompress(zstd.compress(text), 7000, lend)];
  expect(lent).toEqual(text);
  zstd.decompress(other, 7000);
  zstd.decompress(other, 7000, lend);
  expect(own).toEqual(text);
  expect(lent).toEqual(Buffer.alloc(7000));
});

test("shares no state with a program that uses the same package", async () => {
  const frame = theirs.compress(text);
  // The program sets a limit of its own, fails, and stops in the middle of a frame.
  expect(() => theirs.decompress(frameOfRuns([7000]), { windowLogMax: 10 })).toThrow();
  const stream = new theirs.DecompressStream();
  stream.write(frame.subarray(0, -3));

  expect(zstd.decompress(frameOfRuns([7000]), 7000)).toEqual(Buffer.alloc(7000, 7));
  expect(() => zstd.decompress(frame.subarray(0, -3), 7000)).toThrow("cut short");

  stream.end(frame.subarray(-3));
  expect(Buffer.concat(await stream.toArray())).toEqual(text);
});
