// Reads addresses as people keep them: one a line, alone or in a column of a spreadsheet's export.
import { createReadStream } from "node:fs";
import { breathe } from "../../base/breathe.js";
import { InputError, messageOf } from "../../base/errors.js";
import { type Address, parseAddress, tryParseAddress } from "../../chain/xdr/address.js";
import { AddressSet } from "../../decode/matching/address-set.js";

const MAX_LINE = 10_000;
const MAX_LINES = 2_000_000;

/** A word that is meant as an address or a key, even if it is mistyped or cut short. No heading looks like one. */
const ADDRESS_LIKE = /(?<![A-Za-z0-9])[A-Za-z0-9]{40,}|(?<![A-Za-z0-9])[GCM][A-D][A-Z0-9]{14,}/g;
/** Not a hash in hex. */
const STRKEY_LIKE = /^(?![\dA-F]+$)[GCM][A-Z\d]{50,70}$/;
/** An address as a wallet shortens it, or as a wrapped line breaks it. */
const BROKEN = /(?<![A-Za-z\d])[GCM][A-D][A-Z2-7]{2,}\s*(…|\.{2,})|^\W*[GCM][A-D](\W*[A-Z2-7]){50,}\W*$/;
const SECRET_LIKE = /^S[A-Z2-7]{50,60}$/;

/** One address, in either case and with or without space around it. */
export function readAddress(text: string): Address {
  return tryParseAddress(text) ?? parseAddress(text.trim().toUpperCase());
}

/** Undefined if the line has nothing that looks like one. */
function addressIn(line: string): Address | undefined {
  const words = Array.from(line.match(ADDRESS_LIKE) ?? [], (word) => word.toUpperCase());
  const secret = words.find((word) => SECRET_LIKE.test(word));
  const [address] = words.flatMap((word) => tryParseAddress(word) ?? []);
  if (words.filter((word) => STRKEY_LIKE.test(word)).length > 1) {
    throw new InputError("invalid_list", "it has several addresses. Put one on each line, in one column");
  }
  // Another long word beside a sound address, such as a hash, is some other column. Otherwise parsing says what is wrong.
  const unsound = secret ?? (address ? undefined : words[0]);
  return unsound === undefined ? address : parseAddress(unsound);
}

/** `#1002` and `#N/A` are also what a row's first cell can hold, and that row's customer must not be dropped. */
function assertComment(line: string): undefined {
  const words = line.replace(/^[^,;\t]*/, "").match(ADDRESS_LIKE) ?? [];
  if (!words.some((word) => tryParseAddress(word.toUpperCase()))) return undefined;
  const hint = "If it is a comment, delete it. If it is a row, put its first cell in quotes.";
  throw new InputError("invalid_list", "it starts with #, and has an address in a later column", { hint });
}

class LineReader {
  readonly addresses = new AddressSet();
  private number = 0;
  private mayBeHeading = true;

  constructor(private readonly name: string) {}

  take(line: string): void {
    this.number++;
    try {
      const address = tryParseAddress(line) ?? this.untidy(line);
      if (address) this.addresses.add(address);
      this.mayBeHeading &&= !address;
      if (this.number > MAX_LINES) throw new InputError("invalid_list", `a list has at most ${MAX_LINES} lines`);
    } catch (cause) {
      if (!(cause instanceof InputError)) throw cause;
      const message = `${this.name}, line ${this.number}: ${cause.message}`;
      throw new InputError(cause.code, message, { hint: cause.hint });
    }
  }

  private untidy(line: string): Address | undefined {
    if (line.includes("\0")) throw new InputError("invalid_list", "it is not plain text. Save it as UTF-8, or as CSV");
    if (line.length > MAX_LINE) throw new InputError("invalid_list", "it is too long. Put one address on each line");
    // A spreadsheet saves an empty row as its separators.
    if (/^[\s,;"]*$|^\W*sep=.\W*$/.test(line)) return undefined;
    if (/^\s*#/.test(line)) return assertComment(line);
    const address = addressIn(line);
    // The line is not quoted, since it may hold a customer's name.
    if (!address && BROKEN.test(line)) throw new InputError("invalid_list", "its address is shortened or broken up");
    if (!address && !this.mayBeHeading) {
      throw new InputError("invalid_list", "it has no address", { hint: "Only the first line can be a heading." });
    }
    this.mayBeHeading = false;
    return address;
  }
}

/** `name` stands before the line's number in an error. */
export async function readList(chunks: AsyncIterable<string>, name: string): Promise<AddressSet> {
  const reader = new LineReader(name);
  let rest = "";
  for await (const chunk of chunks) {
    // A carriage return at the very end may be the first half of a line end.
    const lines = (rest + chunk).split(/\r\n|\n|\r(?!$)/);
    rest = lines.pop() ?? "";
    for (const line of lines) reader.take(line);
    if (rest.length > MAX_LINE) reader.take(rest);
    await breathe();
  }
  reader.take(rest);
  // An export that failed, or a file that is still being written, would otherwise take everyone off the list.
  if (reader.addresses.size === 0) throw new InputError("invalid_list", `${name} has no addresses`);
  return reader.addresses;
}

export function readListFile(path: string): Promise<AddressSet> {
  return readList(createReadStream(path, "utf8"), path).catch((cause: unknown) => {
    if (cause instanceof InputError) throw cause;
    const isMissing = (cause as NodeJS.ErrnoException).code === "ENOENT";
    const message = isMissing ? `There is no list at ${path}` : `Cannot read ${path}: ${messageOf(cause)}`;
    throw new InputError("invalid_list", message, { cause });
  });
}

/** `name` stands before the place of an address in an error. */
export function listOf(texts: readonly string[], name: string): AddressSet {
  const addresses = new AddressSet();
  for (const [index, text] of texts.entries()) {
    try {
      addresses.add(readAddress(text));
    } catch (cause) {
      if (!(cause instanceof InputError)) throw cause;
      throw new InputError(cause.code, `${name}${name && ", "}item ${index + 1}: ${cause.message}`, {
        hint: cause.hint,
      });
    }
  }
  return addresses;
}
