import { XdrReader } from "../chain/xdr/reader.js";
import { XdrError } from "../chain/xdr/walk.js";

/** Reads base64 XDR that the caller can do without. Undefined if it is malformed or from a newer protocol. */
export function readOrSkip<T>(encoded: string, read: (reader: XdrReader) => T): T | undefined {
  try {
    return read(new XdrReader(Buffer.from(encoded, "base64")));
  } catch (error) {
    if (error instanceof XdrError) return undefined;
    throw error;
  }
}
