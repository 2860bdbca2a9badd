import type { Command } from "commander";
import { InputError } from "../../../base/errors.js";
import { declarationsOf } from "../../../decode/specs/declarations.js";
import { loadSpec } from "../../../decode/specs/load-spec.js";
import type { Spec } from "../../../decode/specs/spec.js";
import { resolveSpec } from "../../../watch/scan/scan-selection.js";
import { noEndpoint, openClient } from "../../../watch/scan/scan-source.js";
import { addNetworkInput, type LedgerInputOptions } from "../ledger-input.js";
import { type Format, formatOption, printBatches } from "../output/printer.js";

async function specOf(subject: string, options: LedgerInputOptions): Promise<Spec> {
  // No catalog's name is this long, and a file's has an extension.
  if (!/^\w{30,}$/.test(subject)) return loadSpec(await resolveSpec(subject));
  const { assertContract } = await import("../../../decode/specs/imports/import-step.js");
  assertContract(subject);
  const client = await openClient(options);
  if (!client) throw noEndpoint("Importing a contract's spec needs an RPC node");
  const { importSpec } = await import("../../../decode/specs/imports/import-spec.js");
  return (await importSpec(client, subject)).spec;
}

export function define(command: Command): void {
  addNetworkInput(command)
    .argument("<contract-or-file>", "a contract's address, a .wasm, .json or .xdr file, or a catalog's name")
    .addOption(formatOption())
    .action(async (subject: string, options: LedgerInputOptions & { format?: Format }) => {
      const declarations = declarationsOf(await specOf(subject, options));
      if (declarations.length === 0)
        throw new InputError("invalid_spec", `${subject} declares nothing: it takes any name`);
      await printBatches([declarations], {
        format: options.format,
        columns: [
          { header: "kind", value: ({ kind }) => kind },
          { header: "name", only: "csv", value: ({ name }) => name },
          { header: "signature", value: ({ signature }) => signature },
          { header: "doc", only: "csv", value: ({ doc }) => doc },
        ],
      });
    });
}
