import type { Notice } from "../../../notify/notice.js";
import type { EngineContext } from "../../engine/context.js";
import type { NetworkEngine } from "../../engine/network-engine.js";
import type { DesiredState } from "../../engine/resources/desired-state.js";
import type { OpenSinks } from "../../engine/sinks/open-sinks.js";
import type { Peers } from "../../engine/supervise/peers.js";
import type { ManifestFetcher } from "../../engine/workers/manifest-fetcher.js";

/** The parts of a daemon that its concerns are read from. */
export interface DaemonParts {
  readonly context: EngineContext;
  readonly networks: ReadonlyMap<string, NetworkEngine>;
  readonly peers: Peers;
  readonly sinks: OpenSinks;
  readonly manifests: ManifestFetcher;
  readonly desired: () => DesiredState;
  /** Of the resources that were made through the API, and are this daemon's to report on. */
  readonly faults: () => { network: string; notice: Notice }[];
  /** Why the config file was refused at the last reload, if it was. */
  readonly reloadRefusal: () => { error: unknown } | undefined;
  readonly isStoreAway: () => boolean;
}

export function firstNetwork({ networks }: DaemonParts): string {
  return networks.keys().next().value ?? "";
}

/** Whether any daemon on the store has a sink of this name. */
export function hasSink({ desired, peers }: DaemonParts, name: string): boolean {
  return [desired().listed, ...peers.current.declarations].some(({ sinks }) => Object.hasOwn(sinks, name));
}

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;
