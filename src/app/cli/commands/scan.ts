import type { Command } from "commander";
import { openScan } from "../../../watch/scan/scan.js";
import { FindingsOutput } from "../output/findings-output.js";
import { addScanFlags, type ScanFlags, scanOptionsOf } from "../scan-flags.js";

const EXAMPLES = `
Examples:
  sidereal scan ./ledgers --spec stellar-asset --event transfer --where 'args.amount >= 10000000000'
  sidereal scan --rpc URL --from 63092982 --to 63092996 --operation Payment --address G…
  sidereal scan ./ledgers --since 2026-03-01 --until 2026-03-31 --payments --address @customers.txt --format csv`;

export function define(command: Command): void {
  addScanFlags(command, { hasEnd: true })
    .addHelpText("after", EXAMPLES)
    .action(async (paths: string[], flags: ScanFlags) => {
      const output = new FindingsOutput(flags);
      await output.print(await openScan({ ...(await scanOptionsOf(paths, flags)), logger: output.logger }));
    });
}
