import { InputError, messageOf, SiderealError } from "../../../base/errors.js";
import { type Address, addressToXdr, baseAddress, parseAddress } from "../../../chain/xdr/address.js";
import type { SpecInput } from "../spec-input.js";
import { codeIn, codeKey, executableIn, hashIn, instanceKey } from "./code-entries.js";
import { wasmEntries } from "./wasm-spec.js";

/** An item of a getLedgerEntries answer. */
export interface FetchedEntry {
  readonly key: string;
  readonly xdr: string;
}

export type ImportStep =
  | { readonly status: "imported"; readonly input: SpecInput; readonly wasmHash?: string }
  /** `key` is a LedgerKey in base64; `holds` says what it is for, should the chain not have it. */
  | { readonly status: "needs"; readonly key: string; readonly holds: string };

export function assertContract(contractId: string): Address {
  let address: Address;
  try {
    address = parseAddress(contractId);
  } catch (cause) {
    throw new InputError("invalid", messageOf(cause), { cause });
  }
  if (address.kind === "contract") return address;
  const isMuxed = address.kind === "muxedContract";
  const hint = isMuxed ? `Its contract is ${baseAddress(contractId)}.` : "A contract's address starts with C.";
  throw new InputError("invalid", `${contractId} is not a contract, so it has no spec`, { hint });
}

type Needs = Extract<ImportStep, { status: "needs" }>;

function unreadable(contractId: string, what: string, cause?: unknown): SiderealError {
  return new SiderealError("no_spec", `Cannot import the spec of ${contractId}: ${what}`, { cause });
}

/** What `read` finds in the entry under a key. Undefined if that has not been fetched. */
function readEntry<T>(
  contractId: string,
  entries: readonly FetchedEntry[],
  key: string,
  read: (entry: Buffer) => T | undefined,
  otherwise: string,
): T | undefined {
  const entry = entries.find((candidate) => candidate.key === key);
  if (!entry) return undefined;
  let found: T | undefined;
  try {
    found = read(Buffer.from(entry.xdr, "base64"));
  } catch (cause) {
    throw unreadable(contractId, "a ledger entry is malformed", cause);
  }
  if (found === undefined) throw unreadable(contractId, otherwise);
  return found;
}

/** The hash of the Wasm that a contract runs, which an asset contract lacks, or the next entry to fetch for it. */
export function codeFromEntries(
  contractId: string,
  entries: readonly FetchedEntry[],
): Needs | { readonly status: "found"; readonly wasmHash?: string } {
  const key = instanceKey(addressToXdr(assertContract(contractId)));
  const executable = readEntry(contractId, entries, key, executableIn, "its instance entry holds no instance");
  if (!executable) return { status: "needs", key, holds: `the contract ${contractId}` };
  if (executable.kind === "asset") return { status: "found" };
  if (executable.kind === "wasm") return { status: "found", wasmHash: executable.hash.toString("hex") };

  const hash = readEntry(contractId, entries, executable.key, hashIn, "its reference holds no Wasm hash");
  if (!hash) return { status: "needs", key: executable.key, holds: `the executable that ${contractId} refers to` };
  return { status: "found", wasmHash: hash.toString("hex") };
}

/**
 * Works out a contract's spec from the ledger entries fetched so far, or names the next entry to fetch: its instance,
 * then the entry that an external reference points to, then the code. It does no I/O.
 *
 * @example
 * const step = specFromEntries(contractId, answer.entries);
 * if (step.status === "needs") await client.getLedgerEntries([step.key]);
 */
export function specFromEntries(contractId: string, entries: readonly FetchedEntry[]): ImportStep {
  const step = codeFromEntries(contractId, entries);
  if (step.status === "needs") return step;
  const { wasmHash } = step;
  if (wasmHash === undefined) return { status: "imported", input: { catalog: "stellar-asset" } };

  const key = codeKey(Buffer.from(wasmHash, "hex"));
  const code = readEntry(contractId, entries, key, codeIn, "its code entry holds no code");
  if (!code) return { status: "needs", key, holds: `the code of ${contractId}` };
  try {
    return { status: "imported", input: wasmEntries(code, "its code"), wasmHash };
  } catch (cause) {
    throw unreadable(contractId, messageOf(cause), cause);
  }
}
