import type { Command } from "commander";
import type { Database } from "../../../../store/database/database.js";
import { buildManifest, manifestAsYaml } from "../../../manifest/write-manifest.js";
import { configOption } from "../../config-option.js";
import { say } from "../../output/say.js";
import { chosenNetworks, chosenWorkers } from "../../proof/config-workers.js";
import { readTerms } from "../../proof/terms.js";

async function manifest(ids: string[], flags: { config: string; network?: string }): Promise<void> {
  const terms = await readTerms(flags);
  const sources = { ...terms, networks: chosenNetworks(terms, flags) };
  const build = (database?: Database) =>
    buildManifest({ ...sources, database }, (known) => chosenWorkers(known, ids, terms.name));
  const built = (await terms.withStore(build)) ?? (await build());
  for (const { id, revisions } of built.workers) {
    if (!revisions?.some(({ builderHash }) => builderHash)) continue;
    say(
      `${id}: its buildArgs is code, which a manifest cannot hold. Others can verify it only if it takes no arguments.`,
    );
  }
  process.stdout.write(manifestAsYaml(built));
}

export function define(command: Command): void {
  command
    .argument("[workers...]", "worker ids; default: all")
    .addOption(configOption())
    .option("--network <id>", "only the workers on this network")
    .action(manifest);
}
