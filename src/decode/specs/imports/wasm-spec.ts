import { InputError, messageOf } from "../../../base/errors.js";
import { XdrReader } from "../../../chain/xdr/reader.js";
import { readScSpecEntry } from "../../../chain/xdr/spec-entries.generated.js";
import type { SpecEntry } from "../entry-schema.js";
import { parseSpecInput } from "../spec-schema.js";

// Node has it, but TypeScript declares it only for browsers.
declare const WebAssembly: {
  Module: { new (bytes: Uint8Array): object; customSections(module: object, name: string): ArrayBuffer[] };
};

/** The entries of a bare `contractspecv0` section: ScSpecEntry values back to back. */
export function sectionEntries(section: Buffer, subject: string): SpecEntry[] {
  const reader = new XdrReader(section);
  const json: unknown[] = [];
  try {
    while (reader.at < section.length) json.push(readScSpecEntry(reader));
  } catch (cause) {
    throw new InputError("invalid_spec", `${subject} does not hold contract spec entries: ${messageOf(cause)}`, {
      cause,
    });
  }
  return parseSpecInput(json, subject) as SpecEntry[];
}

/** The entries that a Wasm module declares. The module is never run. */
export function wasmEntries(wasm: Uint8Array, subject: string): SpecEntry[] {
  let sections: ArrayBuffer[];
  try {
    sections = WebAssembly.Module.customSections(new WebAssembly.Module(wasm), "contractspecv0");
  } catch (cause) {
    throw new InputError("invalid_spec", `${subject} is not a Wasm module: ${messageOf(cause)}`, { cause });
  }
  if (sections.length === 0) {
    throw new InputError("invalid_spec", `${subject} declares nothing: it has no contractspecv0 section`);
  }
  return sectionEntries(Buffer.concat(sections.map((section) => new Uint8Array(section))), subject);
}
