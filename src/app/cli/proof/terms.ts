// Where `verify` and `score` get the terms that they judge: a config and its store, or a manifest and nothing else.
import { Option } from "commander";
import type { Database } from "../../../store/database/database.js";
import type { Worker } from "../../../workers/definition/worker-schema.js";
import type { Config, NetworkConfig } from "../../config/config-schema.js";
import { ConfigDocument } from "../../config/document.js";
import { loadConfig, readText } from "../../config/load-config.js";
import { isModule } from "../../config/load-module.js";
import { readManifest } from "../../manifest/read-manifest.js";
import { withStoreIfAny } from "../config-store.js";

export interface Terms {
  /** What to call them in a message. */
  readonly name: string;
  readonly networks: Record<
    string,
    Pick<NetworkConfig, "passphrase"> & Partial<Pick<NetworkConfig, "rpc" | "archive">>
  >;
  readonly workers: readonly Worker[];
  readonly logs: Config["logs"];
  /** Gives undefined if they have no store. */
  withStore<T>(work: (database: Database) => Promise<T>): Promise<T | undefined>;
}

export function manifestOption(description: string): Option {
  return new Option("--manifest <file-or-url>", description);
}

/** No daemon can run from a file without endpoints, so a store that lies beside one is some other daemon's. */
async function hasStore(path: string, { networks, workers }: Config): Promise<boolean> {
  const isDaemons =
    Object.values(networks).some(({ rpc }) => rpc.length > 0) || workers.some(({ role }) => role === "run");
  return isDaemons || isModule(path) || new ConfigDocument(path, await readText(path, "config")).has("store");
}

export async function readTerms({ config: path, manifest }: { config: string; manifest?: string }): Promise<Terms> {
  if (manifest !== undefined) {
    return { ...(await readManifest(manifest)), name: "the manifest", withStore: async () => undefined };
  }
  const config = await loadConfig(path, { only: ["networks", "workers", "logs"] });
  const { networks, workers, logs } = config;
  const withStore: Terms["withStore"] = async (work) =>
    (await hasStore(path, config)) ? withStoreIfAny(path, work) : undefined;
  return { name: path, networks, workers, logs, withStore };
}
