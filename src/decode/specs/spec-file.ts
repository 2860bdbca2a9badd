import { readFile, stat } from "node:fs/promises";
import { extname } from "node:path";
import { InputError, messageOf } from "../../base/errors.js";
import type { SpecInput } from "./spec-input.js";

const MAX_FILE_BYTES = 8 * 1024 * 1024;

/**
 * Reads a `.wasm` module, a `.json` spec in any of its forms, or a `.xdr` file that holds a bare section.
 *
 * @example
 * const spec = await loadSpec(await readSpecFile("pool.wasm"));
 */
export async function readSpecFile(path: string): Promise<SpecInput> {
  const extension = extname(path).toLowerCase();
  if (![".wasm", ".json", ".xdr"].includes(extension)) {
    throw new InputError("invalid_spec", `${path} is not a spec file: its name must end in .wasm, .json or .xdr`);
  }
  const bytes = await read(path);
  if (bytes.length === 0) throw new InputError("invalid_spec", `${path} is empty`);
  if (extension !== ".json") {
    const { sectionEntries, wasmEntries } = await import("./imports/wasm-spec.js");
    return extension === ".wasm" ? wasmEntries(bytes, path) : sectionEntries(bytes, path);
  }
  const { parseSpecInput } = await import("./spec-schema.js");
  return parseSpecInput(parseJson(bytes, path), path);
}

async function read(path: string): Promise<Buffer> {
  try {
    if ((await stat(path)).size > MAX_FILE_BYTES) throw new Error("it is larger than 8 MiB");
    return await readFile(path);
  } catch (cause) {
    throw new InputError("invalid_spec", `Cannot read the spec ${path}: ${messageOf(cause)}`, { cause });
  }
}

function parseJson(bytes: Buffer, path: string): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (cause) {
    throw new InputError("invalid_spec", `${path} is not JSON in UTF-8: ${messageOf(cause)}`, { cause });
  }
}
