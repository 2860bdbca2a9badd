import { InputError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import { type FollowOptions, followLedgers } from "../../chain/feed/follow-ledgers.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import { createFinder, type Findings, type Selection } from "./scan-selection.js";
import { TrackedSelection } from "./tracked-selection.js";

export type RpcScan = Omit<FollowOptions, "needs"> & { readonly logger: Logger };

export interface RpcFindings extends Findings {
  /** The last ledger that has been dealt with. The occurrences are all of that ledger's. */
  readonly through: number;
  /** Ledgers that could not be read, and were skipped as `onGap` allows. */
  readonly gap?: LedgerSpan;
}

/** Imports the named contracts' specs and checks the selection, then gives what the endpoints' ledgers hold. */
export async function openRpcScan(selection: Selection, scan: RpcScan): Promise<AsyncIterable<RpcFindings>> {
  const imports = new TrackedSelection(selection, scan);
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

  async function* findings(): AsyncGenerator<RpcFindings> {
    for await (const batch of followLedgers({ ...scan, needs: () => imports.withUpgrades(finder.needs) })) {
      for (const slice of batch.slices) {
        yield { ledgers: 0, through: slice.sequence, ...finder.find(slice) };
        if (await imports.followUpgrades(slice)) await useNewSpecs();
      }
      if (scan.to === undefined && (await imports.followChanges(batch.through))) await useNewSpecs();
      const { from, through, gap } = batch;
      yield { ledgers: gap ? 0 : through - from + 1, through, gap, occurrences: [], problems: [] };
    }
  }
  return findings();
}
