import { codeKey } from "./code-entries.js";
import { codeFromEntries, type FetchedEntry } from "./import-step.js";

/** `missing` names the first entry that the chain does not have. */
export type ContractEntries<Entry> = { readonly entries: Entry[] } | { readonly missing: string };

/** Fetches all that a contract needs in order to run: its instance, any executable reference, and its code, in that order. */
export async function contractEntries<Entry extends FetchedEntry>(
  contractId: string,
  get: (key: string) => Promise<Entry | undefined>,
): Promise<ContractEntries<Entry>> {
  const entries: Entry[] = [];
  let step = codeFromEntries(contractId, entries);
  while (step.status === "needs") {
    const entry = await get(step.key);
    if (!entry) return { missing: step.holds };
    entries.push(entry);
    step = codeFromEntries(contractId, entries);
  }
  if (step.wasmHash === undefined) return { entries };
  const code = await get(codeKey(Buffer.from(step.wasmHash, "hex")));
  return code ? { entries: [...entries, code] } : { missing: `the code of ${contractId}` };
}
