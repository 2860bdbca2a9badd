import { readFile, stat } from "node:fs/promises";
import { InputError } from "../../base/errors.js";
import { kindOf } from "./signer-request.js";

const MAX_BYTES = 16 * 1024;

/** Windows PowerShell's `>` writes UTF-16. */
function encodingOf(bytes: Buffer): string {
  const mark = bytes.toString("hex", 0, 2);
  if (mark === "fffe") return "utf-16le";
  return mark === "feff" ? "utf-16be" : "utf-8";
}

/** The text of a file that holds one key or token, without its byte order mark and the white space around it. */
export async function readSecretFile(path: string, what: string): Promise<string> {
  const refuse = (problem: string) => new InputError("missing_secret_file", `The ${what} file ${path} ${problem}`);
  const unreadable = (error: unknown): never => {
    throw refuse(kindOf(error) === "ENOENT" ? "does not exist" : `cannot be read: ${kindOf(error)}`);
  };
  const found = await stat(path).catch(unreadable);
  // Docker makes a folder where the file that it was to mount is missing.
  if (!found.isFile()) throw refuse(found.isDirectory() ? "is a folder" : "is not an ordinary file");
  if (found.size > MAX_BYTES) throw refuse("is larger than 16 KiB");
  const bytes = await readFile(path).catch(unreadable);
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes).trim();
  bytes.fill(0);
  if (text === "") throw refuse("is empty");
  return text;
}
