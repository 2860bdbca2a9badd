import * as xdr from "@stellar/stellar-sdk/xdr";
import { type Address, addressToXdr, parseAddress } from "../../../chain/xdr/address.js";
import { InputError, messageOf, SiderealError } from "../../../errors.js";
import type { SpecInput } from "./load-spec.js";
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

function dataKey(contract: xdr.ScAddress, key: xdr.ScVal): string {
  const durability = xdr.ContractDataDurability.persistent;
  return xdr.LedgerKey.contractData(new xdr.LedgerKeyContractData({ contract, key, durability })).toXdr("base64");
}

export function assertContract(contractId: string): Address {
  let address: Address;
  try {
    address = parseAddress(contractId);
  } catch (cause) {
    throw new InputError("invalid", messageOf(cause), { cause });
  }
  if (address.kind !== "contract") {
    throw new InputError("invalid", `${contractId} is not a contract, so it has no spec`, {
      hint: "A contract's address starts with C.",
    });
  }
  return address;
}

type Needs = Extract<ImportStep, { status: "needs" }>;

function unreadable(contractId: string, what: string, cause?: unknown): SiderealError {
  return new SiderealError("no_spec", `Cannot import the spec of ${contractId}: ${what}`, { cause });
}

function findEntry(contractId: string, entries: readonly FetchedEntry[], key: string) {
  const entry = entries.find((candidate) => candidate.key === key);
  try {
    return entry && xdr.LedgerEntryData.fromXdr(entry.xdr, "base64");
  } catch (cause) {
    throw unreadable(contractId, "a ledger entry is malformed", cause);
  }
}

/** The hash of the Wasm that a contract runs, which an asset contract lacks, or the next entry to fetch for it. */
export function codeFromEntries(
  contractId: string,
  entries: readonly FetchedEntry[],
): Needs | { readonly status: "found"; readonly wasmHash?: string } {
  const valueOf = (data: xdr.LedgerEntryData) => (data.type === "contractData" ? data.contractData.val : undefined);
  const found = (hash: Uint8Array) => ({ status: "found", wasmHash: Buffer.from(hash).toString("hex") }) as const;

  const contract = xdr.ScAddress.fromXdr(addressToXdr(assertContract(contractId)));
  const instanceKey = dataKey(contract, xdr.ScVal.scvLedgerKeyContractInstance());
  const instanceData = findEntry(contractId, entries, instanceKey);
  if (!instanceData) return { status: "needs", key: instanceKey, holds: `the contract ${contractId}` };
  const instance = valueOf(instanceData);
  if (instance?.type !== "scvContractInstance") throw unreadable(contractId, "its instance entry holds no instance");
  const { executable } = instance.instance;
  if (executable.type === "contractExecutableStellarAsset") return { status: "found" };
  if (executable.type !== "contractExecutableExternalRef") return found(executable.wasmHash.value);

  const { executableOwner, tag } = executable.externalRef;
  const key = dataKey(executableOwner, xdr.ScVal.scvExecutableTag(tag));
  const reference = findEntry(contractId, entries, key);
  if (!reference) return { status: "needs", key, holds: `the executable that ${contractId} refers to` };
  const held = valueOf(reference);
  if (held?.type === "scvBytes" && held.bytes.value.length === 32) return found(held.bytes.value);
  throw unreadable(contractId, "its reference holds no Wasm hash");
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

  const hash = Buffer.from(wasmHash, "hex");
  const codeKey = xdr.LedgerKey.contractCode(new xdr.LedgerKeyContractCode({ hash })).toXdr("base64");
  const code = findEntry(contractId, entries, codeKey);
  if (!code) return { status: "needs", key: codeKey, holds: `the code of ${contractId}` };
  if (code.type !== "contractCode") throw unreadable(contractId, "its code entry holds no code");
  try {
    return { status: "imported", input: wasmEntries(code.contractCode.code, "its code"), wasmHash };
  } catch (cause) {
    throw unreadable(contractId, messageOf(cause), cause);
  }
}
