import type { Command } from "commander";
import { openWatch } from "../../../watch/watch.js";
import { FindingsOutput } from "../output/findings-output.js";
import { addScanFlags, type ScanFlags, scanOptionsOf } from "../scan-flags.js";
import { stopSignal } from "../stop-signal.js";

const EXAMPLES = `
It starts at the tip unless --from is given. Paths fill in the ledgers that the endpoints have dropped.

Examples:
  sidereal watch --network testnet --address CDLZFC3SYJYDZT7K67VZ75HPJVIEUVNIXF47ZG2FB2RMQQVU2HHGCYSC
  sidereal watch --rpc URL --operation Payment --address G…`;

export function define(command: Command): void {
  addScanFlags(command)
    .addHelpText("after", EXAMPLES)
    .action(async (paths: string[], flags: ScanFlags) => {
      const output = new FindingsOutput(flags);
      const signal = stopSignal();
      try {
        const { from, findings } = await openWatch({ ...scanOptionsOf(paths, flags), logger: output.logger, signal });
        output.note(`Watching from ledger ${from}`);
        await output.print(findings);
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    });
}
