import { InputError, SiderealError } from "../errors.js";
import type { Logger } from "../logger.js";
import { ContractImports } from "./scan-imports.js";
import { createFinder, type Findings, type Selection } from "./scan-selection.js";
import { type FollowOptions, followLedgers } from "./source/follow-ledgers.js";

export type RpcScan = Omit<FollowOptions, "needs"> & { readonly logger: Logger };

/** Imports the named contracts' specs and checks the selection, then gives what the endpoints' ledgers hold. */
export async function openRpcScan(selection: Selection, scan: RpcScan): Promise<AsyncIterable<Findings>> {
  const imports = new ContractImports(selection, scan);
  await imports.importAll();
  let finder = await createFinder(imports.selection, scan.logger);

  async function useNewSpecs(): Promise<void> {
    try {
      finder = await createFinder(imports.selection);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      scan.logger.warn(
        { error: error.message },
        "The selection does not fit the upgraded contract, so its old spec stays",
      );
    }
  }

  async function* findings(): AsyncGenerator<Findings> {
    let started = false;
    for await (const batch of followLedgers({ ...scan, needs: () => imports.withUpgrades(finder.needs) })) {
      // A finite range may lose ledgers at its start, if it says so, but never gets a hole.
      if (batch.gap && started && scan.to !== undefined) {
        throw new SiderealError("history_gap", `The endpoints dropped ledger ${batch.from} before it was read`);
      }
      started ||= !batch.gap;
      for (const slice of batch.slices) {
        yield { ledgers: 0, ...finder.find(slice) };
        if (await imports.followUpgrades(slice)) await useNewSpecs();
      }
      if (scan.to === undefined && (await imports.followChanges(batch.through))) await useNewSpecs();
      yield { ledgers: batch.through - batch.from + 1, occurrences: [], problems: [] };
    }
  }
  return findings();
}
