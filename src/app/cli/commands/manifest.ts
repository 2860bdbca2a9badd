import type { Command } from "commander";
import { Document, Scalar, visit } from "yaml";
import { InputError } from "../../../base/errors.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import type { Revision } from "../../../workers/definition/revision.js";
import { revisionsOf, toManifest, type Worker } from "../../../workers/definition/worker-schema.js";
import { loadConfig } from "../../config/load-config.js";
import { configOption } from "../config-option.js";
import { withStoreIfAny } from "../config-store.js";
import { say } from "../output/say.js";
import { chosenNetworks, chosenWorkers } from "../proof/config-workers.js";

interface Flags {
  config: string;
  network?: string;
}

/** Text that reads back as the same text: a config fills in `${NAME}`, and takes `$${NAME}` for the thing itself. */
function toYaml(manifest: unknown): string {
  const document = new Document(manifest, { aliasDuplicateObjects: false });
  document.commentBefore = " To check these workers: sidereal verify --config THIS-FILE, with an export or --rpc URL";
  visit(document, {
    Scalar(role, node) {
      if (typeof node.value !== "string") return;
      if (/[^ -~]/.test(node.value)) node.type = Scalar.QUOTE_DOUBLE;
      if (role !== "key") node.value = node.value.replace(/\$\{\w+(:-[^}]*)?\}/g, (variable) => `$${variable}`);
    },
  });
  return document.toString({ lineWidth: 0 });
}

function ownRevisions(worker: Worker): Revision[] {
  if (worker.revisions || worker.activeFrom !== undefined) return revisionsOf(worker);
  throw new InputError("unknown_worker", `Worker ${worker.id} has not been registered`, {
    hint: "`sidereal run` registers it, which fixes the ledger that it starts at.",
  });
}

async function manifest(ids: string[], flags: Flags): Promise<void> {
  const config = await loadConfig(flags.config, { only: ["networks", "workers"] });
  const networks = chosenNetworks(config, flags);
  const records = await withStoreIfAny(flags.config, async (database) => {
    const store = new SqlWorkerStore(database);
    return (await Promise.all([...networks.keys()].map((network) => store.workers(network)))).flat();
  });
  const stored = new Map(records?.map((record) => [record.workerId, record]));
  const declared = new Map(config.workers.filter(({ network }) => networks.has(network)).map((one) => [one.id, one]));
  const known = [...new Set([...declared.keys(), ...stored.keys()])].map((id) => ({ id }));

  const workers = chosenWorkers(known, ids, flags.config).flatMap(({ id }) => {
    const [worker, record] = [declared.get(id), stored.get(id)];
    if (!record) return worker ? [toManifest(worker, ownRevisions(worker))] : [];
    if (record.revisions.some(({ builderHash }) => builderHash)) {
      say(
        `${id}: its buildArgs is code, which a manifest cannot hold. Others can verify it only if it takes no arguments.`,
      );
    }
    return [toManifest({ ...worker, id, network: record.network }, record.revisions)];
  });
  // Endpoints and archives stay out: their URLs often hold a key.
  const used = [...networks].filter(([id]) => workers.some(({ network }) => network === id));
  const passphrases = Object.fromEntries(used.map(([id, { passphrase }]) => [id, { passphrase }]));
  process.stdout.write(toYaml({ networks: passphrases, workers }));
}

export function define(command: Command): void {
  command
    .argument("[workers...]", "worker ids; default: all")
    .addOption(configOption())
    .option("--network <id>", "only the workers on this network")
    .action(manifest);
}
