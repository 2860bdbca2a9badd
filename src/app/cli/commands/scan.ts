import type { Command } from "commander";
import { openScan } from "../../../watch/scan/scan.js";
import { FindingsOutput } from "../output/findings-output.js";
import { addScanFlags, type ScanFlags, scanOptionsOf } from "../scan-flags.js";

const EXAMPLES = `
Examples:
  sidereal scan ./ledgers --spec stellar-asset --event transfer --where 'args.amount >= 10000000000'
  sidereal scan --rpc URL --from 63092982 --to 63092996 --operation Payment --address G…`;

export function define(command: Command): void {
  addScanFlags(command)
    .addHelpText("after", EXAMPLES)
    .action(async (paths: string[], flags: ScanFlags) => {
      const output = new FindingsOutput(flags);
      const { total, findings } = await openScan(
        { ...scanOptionsOf(paths, flags), logger: output.logger },
        output.renderer,
      );
      await output.print(findings, total);
    });
}
