import { type Command, Option } from "commander";

export function configOption(): Option {
  return new Option("-c, --config <file>", "the config, in YAML, JSON or TypeScript").default("sidereal.yaml");
}

/** Declares a subcommand that takes `--config`. */
export function addSubcommand(parent: Command, usage: string, summary: string, { isDefault = false } = {}): Command {
  return parent.command(usage, { isDefault }).description(summary).addOption(configOption());
}
