import { extname } from "node:path";
import { type Command, Option } from "commander";
import { InputError } from "../../../base/errors.js";
import { declarationsOf } from "../../../decode/specs/declarations.js";
import { loadSpec } from "../../../decode/specs/load-spec.js";
import type { Spec } from "../../../decode/specs/spec.js";
import { resolveSpec } from "../../../watch/scan/scan-selection.js";
import { noEndpoint, openClient } from "../../../watch/scan/scan-source.js";
import { addNetworkInput, type LedgerInputOptions } from "../ledger-input.js";
import { type Format, formatOption, printBatches } from "../output/printer.js";

interface SpecFlags extends LedgerInputOptions {
  format?: Format;
  typescript?: boolean;
}

/** No built-in spec's name is this long, and a file's has an extension. */
const isAddress = (subject: string) => /^\w{30,}$/.test(subject);

async function printTypes(subject: string, spec: Spec): Promise<void> {
  const { specModule } = await import("../../../decode/typing/spec-module.js");
  const isBuiltIn = !isAddress(subject) && extname(subject) === "";
  process.stdout.write(specModule(spec, isBuiltIn ? subject.toLowerCase() : undefined));
}

async function specOf(subject: string, options: LedgerInputOptions): Promise<Spec> {
  if (!isAddress(subject)) return loadSpec(await resolveSpec(subject));
  const { assertContract } = await import("../../../decode/specs/imports/import-step.js");
  assertContract(subject);
  const client = await openClient(options);
  if (!client) throw noEndpoint("Importing a contract's spec needs an RPC node");
  const { importSpec } = await import("../../../decode/specs/imports/import-spec.js");
  return (await importSpec(client, subject)).spec;
}

export function define(command: Command): void {
  addNetworkInput(command)
    .argument(
      "<contract-or-file>",
      "a contract's address, a .wasm, .json or .xdr file, a catalog, or a ready spec such as blend",
    )
    .addOption(formatOption())
    .addOption(new Option("--typescript", "print a module with its types, for scan and watch").conflicts("format"))
    .action(async (subject: string, options: SpecFlags) => {
      const spec = await specOf(subject, options);
      if (options.typescript) return printTypes(subject, spec);
      const declarations = declarationsOf(spec);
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
