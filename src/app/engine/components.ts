import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { createDecoder } from "../../decode/decoder.js";
import { type ImportedSpec, importSpec } from "../../decode/specs/imports/import-spec.js";
import type { CustomSinks } from "../../notify/outbox/route.js";
import { NetworkSource, type NetworkSourceOptions } from "../../watch/source/network-source.js";
import type { NetworkConfig } from "../config/config-schema.js";
import { configError } from "../config/document.js";
import { suggestion } from "../config/mistakes.js";

export type Source = Pick<NetworkSource, "open" | "run" | "status" | "refresh" | "pause" | "resume" | "skip">;

export type SpecImporter = (
  client: SorobanRpcClient,
  contractId: string,
  signal?: AbortSignal,
  minLedger?: number,
) => Promise<ImportedSpec>;

/** The parts that a config picks by name: a network's `source`, `decoder` and `specImporter`, and a sink's `type`. */
export interface Components {
  sources: Record<string, (options: NetworkSourceOptions) => Source>;
  decoders: Record<string, typeof createDecoder>;
  specImporters: Record<string, SpecImporter>;
  sinks: CustomSinks;
}

export function withBuiltIns(added: Partial<Components> = {}): Components {
  return {
    sources: { "stellar-rpc": (options) => new NetworkSource(options), ...added.sources },
    decoders: { stellar: createDecoder, ...added.decoders },
    specImporters: { "stellar-rpc": importSpec, ...added.specImporters },
    sinks: added.sinks ?? {},
  };
}

/** The part that one of a network's settings names. */
export function componentFor<Setting extends "source" | "decoder" | "specImporter">(
  setting: Setting,
  { network, settings, components }: { network: string; settings: NetworkConfig; components: Components },
) {
  const table = components[`${setting}s`];
  const name = settings[setting];
  if (Object.hasOwn(table, name) && table[name]) return table[name] as Components[`${Setting}s`][string];
  const message = `there is no "${name}". ${suggestion(name, Object.keys(table))}`;
  throw configError([{ path: ["networks", network, setting], message }]);
}
