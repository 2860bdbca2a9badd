import { InputError, SiderealError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import { type FollowOptions, followLedgers } from "../../chain/feed/follow-ledgers.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import { importSpecs, withSpecs } from "./imported-specs.js";
import { createFinder, type Findings, type Selection, withoutRepeats } from "./scan-selection.js";

type RpcScan = Omit<FollowOptions, "needs"> & { readonly logger: Logger };

export interface RpcFindings extends Findings {
  /** The last ledger that has been dealt with. The occurrences are all of that ledger's. */
  readonly through: number;
  /** Ledgers that could not be read, and were skipped as `onGap` allows. */
  readonly gap?: LedgerSpan;
}

/** Imports the named contracts' specs and checks the selection, then gives what the endpoints' ledgers hold. */
export async function openRpcScan(selection: Selection, scan: RpcScan) {
  const { client, logger, signal } = scan;
  let specs = await importSpecs(selection, { client, logger, signal });
  let finder = await createFinder(withSpecs(selection, specs), logger);
  /** Upgrades whose spec has yet to be imported, with their ledgers. */
  const waiting = new Map<string, number>();

  /** A scan cannot read a ledger twice, so an upgrade that cannot be imported is tried again while it reads on. */
  async function followUpgrades(upgraded: readonly string[], upgradeLedger: number): Promise<void> {
    const before = specs;
    for (const contractId of upgraded) waiting.set(contractId, upgradeLedger);
    for (const [contractId, ledger] of waiting) {
      try {
        specs = await specs.afterUpgrade(contractId, ledger);
        waiting.delete(contractId);
      } catch (error) {
        if (!(error instanceof SiderealError && error.retryable)) throw error;
        logger.warn({ contractId }, `${error.message}. Its old spec is used until the next try`);
      }
    }
    if (specs === before) return;
    try {
      finder = await createFinder(withSpecs(selection, specs));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      logger.warn({ error: error.message }, "The selection does not fit the upgraded contract, so its old spec stays");
    }
  }

  async function* findings(): AsyncGenerator<RpcFindings> {
    for await (const batch of followLedgers({ ...scan, needs: () => specs.withUpgrades(finder.needs) })) {
      for (const slice of batch.slices) {
        yield { ledgers: 0, through: slice.sequence, ...finder.find(slice) };
        await followUpgrades(specs.upgradedIn(slice), slice.sequence);
      }
      if (scan.to === undefined) {
        const changedWithoutEvent = await specs.changedBy(batch.through);
        specs.acknowledge(changedWithoutEvent);
        await followUpgrades(changedWithoutEvent, batch.through);
      }
      const { from, through, gap } = batch;
      yield { ledgers: gap ? 0 : through - from + 1, through, gap, occurrences: [], problems: [] };
    }
  }
  return { shape: finder.shape, findings: withoutRepeats(findings()) };
}
