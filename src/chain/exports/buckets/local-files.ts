import { closeSync, openSync, readSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { InputError, messageOf, SiderealError } from "../../../base/errors.js";
import type { Allocate } from "../../../base/zstd.js";
import { MAX_OBJECT_BYTES, objectTooLarge } from "../source.js";
import { CONFIG_NAME, parseConfig, partitionSpan, type StoreConfig } from "./layout.js";

function isAbsent(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === "ENOENT" || code === "ENOTDIR";
}

/** The error for a path that the user named. */
export function unreadablePath(path: string, cause: unknown): SiderealError {
  if (isAbsent(cause)) return new InputError("no_such_path", `There is no file or folder ${path}`);
  return new SiderealError("export_unavailable", `Cannot read ${path}: ${messageOf(cause)}`, { cause });
}

function readInto(target: Buffer, path: string): Buffer {
  const descriptor = openSync(path, "r");
  try {
    let filled = 0;
    while (filled < target.length) {
      const read = readSync(descriptor, target, filled, target.length - filled, null);
      if (read === 0) return target.subarray(0, filled);
      filled += read;
    }
    return target;
  } finally {
    closeSync(descriptor);
  }
}

/** Undefined when there is no such file. It blocks, since four trips to the thread pool cost half as much as zstd does. */
export async function readLocalFile(
  path: string,
  allocate: Allocate = (size) => Buffer.allocUnsafe(size),
): Promise<Buffer | undefined> {
  // Signals and timers get their turn between files.
  await setImmediate();
  try {
    const { size } = statSync(path);
    if (size > MAX_OBJECT_BYTES) throw objectTooLarge(path);
    // A device has no size, and reading it to its end might never finish.
    return size === 0 ? Buffer.alloc(0) : readInto(allocate(size), path);
  } catch (cause) {
    if (isAbsent(cause)) return undefined;
    throw cause instanceof SiderealError ? cause : unreadablePath(path, cause);
  }
}

export function listFolder(path: string): Promise<string[]> {
  return readdir(path).catch((cause: unknown) => {
    throw unreadablePath(path, cause);
  });
}

/** The config of the store that this folder is, or is a partition of. */
export async function readLocalConfig(folder: string): Promise<StoreConfig> {
  const absolute = resolve(folder);
  const roots = partitionSpan(basename(absolute)) ? [folder, dirname(absolute)] : [folder];
  for (const root of roots) {
    const path = join(root, CONFIG_NAME);
    const bytes = await readLocalFile(path);
    if (bytes) return parseConfig(bytes, path);
  }
  return {};
}
