import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { createDecoder } from "../../decode/decoder.js";
import { type ImportedSpec, importSpec } from "../../decode/specs/imports/import-spec.js";
import type { CustomSinks } from "../../notify/outbox/route.js";
import { NetworkSource, type NetworkSourceOptions } from "../../watch/source/network-source.js";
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

/** Where both have a name, the later one's stands. */
export function joinComponents(first: Partial<Components> = {}, later: Partial<Components> = {}): Components {
  return {
    sources: { ...first.sources, ...later.sources },
    decoders: { ...first.decoders, ...later.decoders },
    specImporters: { ...first.specImporters, ...later.specImporters },
    sinks: { ...first.sinks, ...later.sinks },
  };
}

export function withBuiltIns(added?: Partial<Components>): Components {
  const builtIn: Partial<Components> = {
    sources: { "stellar-rpc": (options) => new NetworkSource(options) },
    decoders: { stellar: createDecoder },
    specImporters: { "stellar-rpc": importSpec },
  };
  return joinComponents(builtIn, added);
}

/** The part that one of a network's settings names. */
export function componentFor<Setting extends "source" | "decoder" | "specImporter">(
  setting: Setting,
  { network, settings, components }: { network: string; settings: Record<Setting, string>; components: Components },
) {
  const table = components[`${setting}s`];
  const name = settings[setting];
  if (Object.hasOwn(table, name) && table[name]) return table[name] as Components[`${Setting}s`][string];
  const message = `there is no "${name}". ${suggestion(name, Object.keys(table))}`;
  throw configError([{ path: ["networks", network, setting], message }]);
}
