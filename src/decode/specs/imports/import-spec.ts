import { SiderealError } from "../../../base/errors.js";
import type { SorobanRpcClient } from "../../../chain/rpc/client.js";
import { loadSpec } from "../load-spec.js";
import type { Spec } from "../spec.js";
import type { SpecInput } from "../spec-input.js";
import { type FetchedEntry, specFromEntries } from "./import-step.js";

export type EntryClient = Pick<SorobanRpcClient, "getLedgerEntries">;

export interface StoredSpec {
  readonly input: SpecInput;
  /** Hex. An asset contract has none. */
  readonly wasmHash?: string;
  /** The ledger as of which the contract had this spec. */
  readonly ledger: number;
}

export interface ImportedSpec extends StoredSpec {
  readonly spec: Spec;
}

/**
 * Fetches a contract's spec from the chain. The error's code is `invalid` for an address that is not a contract's,
 * `not_found` if it is not deployed, `no_spec` if its code declares nothing, and `unavailable` if no endpoint answers.
 *
 * @example
 * const { spec } = await importSpec(new SorobanRpcClient({ url }), contractId);
 */
export async function importSpec(
  client: EntryClient,
  contractId: string,
  signal?: AbortSignal,
  minLedger?: number,
): Promise<ImportedSpec> {
  const fetched: FetchedEntry[] = [];
  let ledger: number | undefined;
  for (;;) {
    const step = specFromEntries(contractId, fetched);
    if (step.status === "imported") {
      const { input, wasmHash } = step;
      return { input, wasmHash, ledger: ledger ?? 0, spec: await loadSpec(input) };
    }
    // A node behind the one that gave the instance might not have its code yet.
    const answer = await client
      .getLedgerEntries([step.key], { signal, minLedger: ledger ?? minLedger })
      .catch((cause) => {
        if (!(cause instanceof SiderealError && cause.retryable)) throw cause;
        const message = `Cannot import the spec of ${contractId}: ${cause.message}`;
        throw new SiderealError("unavailable", message, { retryable: true, cause });
      });
    ledger ??= answer.latestLedger;
    const entry = answer.entries.find(({ key }) => key === step.key);
    if (!entry) throw new SiderealError("not_found", `This network does not have ${step.holds}`);
    fetched.push(entry);
  }
}
