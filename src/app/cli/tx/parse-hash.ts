import { InputError } from "../../../base/errors.js";

const HASH_DIGITS = 64;

/** What was typed is not repeated: a URL may hold a key. */
function refuse(reason: string): never {
  throw new InputError("invalid_hash", `That is not a transaction's hash: ${reason}`, {
    hint: `Give its ${HASH_DIGITS} hex digits, or an explorer's URL that has them, before any path.`,
  });
}

/** The URL is only read, and never fetched. */
function hashInUrl(url: string): string {
  const runs = url.replace(/%[0-9a-f]{2}/g, "/").match(/[0-9a-f]+/g) ?? [];
  const [hash, other] = new Set(runs.filter(({ length }) => length === HASH_DIGITS));
  if (other) refuse("the URL holds more than one");
  return hash ?? refuse("the URL or path holds none");
}

/** In lower case, from a hash in any case, with or without `0x`, or from an explorer's URL. */
export function parseHash(given: string): string {
  const text = given.trim().toLowerCase();
  if (text.includes("/")) return hashInUrl(text);
  const digits = text.replace(/^0x/, "");
  if (/[^0-9a-f]/.test(digits)) refuse("it has characters other than 0 to 9 and a to f");
  return digits.length === HASH_DIGITS ? digits : refuse(`it has ${digits.length} digits`);
}
