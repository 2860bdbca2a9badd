import { type Command, Option } from "commander";
import { GAP_POLICIES, openWatch, type WatchOptions } from "../../../watch/watch.js";
import { FindingsOutput } from "../output/findings-output.js";
import { addScanFlags, type ScanFlags, scanOptionsOf } from "../scan-flags.js";
import { stopSignal } from "../stop-signal.js";

const EXAMPLES = `
It starts at the tip unless --from or --since is given. Paths fill in the ledgers that the endpoints have dropped.

Examples:
  sidereal watch --network testnet --address CDLZFC3SYJYDZT7K67VZ75HPJVIEUVNIXF47ZG2FB2RMQQVU2HHGCYSC
  sidereal watch --rpc URL --payments --direction in --address G…`;

export function define(command: Command): void {
  addScanFlags(command)
    .addOption(
      new Option("--on-gap <policy>", "at ledgers that no source has any more").choices(GAP_POLICIES).default("halt"),
    )
    .addHelpText("after", EXAMPLES)
    .action(async (paths: string[], flags: ScanFlags & Pick<WatchOptions, "onGap">) => {
      const output = new FindingsOutput(flags);
      const signal = stopSignal();
      try {
        const options = { ...(await scanOptionsOf(paths, flags)), onGap: flags.onGap, logger: output.logger, signal };
        const { from, shape, findings } = await openWatch(options);
        await output.print({ shape, read: () => findings }, `Watching from ledger ${from}`);
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    });
}
