// What daemons on one store must agree on. Queues go by a monitor's id and a sink's name, whichever file has them.

import { InputError } from "../../../base/errors.js";
import { holdsSecret, type Settings } from "../../../notify/sinks/secrets.js";
import type { Declaration } from "../../../store/app/declaration-store.js";
import { sinkFingerprint } from "../../../store/notify/sink-fingerprint.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import { hashOf } from "../../../workers/definition/revision.js";
import type { Resources } from "../../config/config-schema.js";
import type { DesiredState } from "../resources/desired-state.js";
import { pathOf, type ResourceName } from "../resources/resources.js";

/** An id for which this daemon and another have different settings. */
export interface Conflict extends ResourceName {
  readonly kind: (typeof SHARED)[number];
  readonly operator: string | null;
  /** Replicas differ while a new file is rolled out. */
  readonly isReplica: boolean;
}

/** What daemons on one store share by id, and what comes of their differing about it. */
const EFFECTS = {
  sinks: "its alerts could go to either",
  monitors: "only the version of the daemon that reads the network would match",
  lists: "it would have the addresses of whichever started or reloaded last",
};
const SHARED = ["sinks", "monitors", "lists"] as const;

/** Monitors that name their specs by hash. */
function portable(monitors: readonly Monitor[], named: Resources["specs"]) {
  const used = new Set(monitors.map(({ spec }) => spec));
  const specs = Object.entries(named)
    .filter(([name]) => used.has(name))
    .map(([name, spec]) => ({ name, spec, hash: hashOf(JSON.stringify(spec)) }));
  const hashes = new Map<unknown, string>(specs.map(({ name, hash }) => [name, hash]));
  return {
    monitors: monitors.map((monitor) => ({ ...monitor, spec: hashes.get(monitor.spec) ?? monitor.spec })),
    specs: Object.fromEntries(specs.map(({ hash, spec }) => [hash, spec])),
  };
}

const fingerprintOfSink = (name: string, settings: unknown) =>
  sinkFingerprint(name, hashOf(settings), holdsSecret(settings as Settings));

export async function declarationOf({ config }: DesiredState, operator: string | null): Promise<Declaration> {
  const sinks = Object.entries(config.sinks).map(async ([name, sink]) => [name, await fingerprintOfSink(name, sink)]);
  return {
    operator,
    ...portable(config.monitors, config.specs),
    sinks: Object.fromEntries(await Promise.all(sinks)),
    lists: Object.fromEntries(Object.entries(config.lists).map(([id, addresses]) => [id, addresses.digest()])),
    notify: Object.fromEntries(Object.entries(config.networks).map(([id, { notify }]) => [id, notify])),
  };
}

/** The fingerprints of what a file declares, by id. */
export function fingerprintsOf(declaration: Declaration, kind: (typeof SHARED)[number]): Map<string, string> {
  if (kind !== "monitors") return new Map(Object.entries(declaration[kind] ?? {}));
  return new Map(declaration.monitors.map((monitor) => [monitor.id, hashOf(monitor)]));
}

async function storedFingerprint(name: ResourceName, desired: DesiredState): Promise<string | undefined> {
  const body = desired.soundStoredBody(name);
  if (body === undefined || name.kind === "lists") return undefined;
  if (name.kind === "sinks") return fingerprintOfSink(name.id, body);
  return hashOf(portable([body as Monitor], desired.resources.specs).monitors[0]);
}

/** A daemon whose file lacks an id uses what the API has stored under it, so that is compared too. */
export async function conflictsOf(own: Declaration, others: readonly Declaration[], desired: DesiredState) {
  const conflicts = new Map<string, Conflict>();
  for (const kind of others.length > 0 ? SHARED : []) {
    const ours = fingerprintsOf(own, kind);
    for (const other of others) {
      const theirs = fingerprintsOf(other, kind);
      const { operator } = other;
      for (const id of new Set([...ours.keys(), ...theirs.keys()])) {
        const name = { kind, id };
        const here = ours.get(id) ?? (await storedFingerprint(name, desired));
        const there = theirs.get(id) ?? (await storedFingerprint(name, desired));
        if (here === undefined || there === undefined || here === there) continue;
        conflicts.set(`${pathOf(name)} ${operator}`, { ...name, operator, isReplica: operator === own.operator });
      }
    }
  }
  return [...conflicts.values()];
}

export function daemonWith(operator: string | null): string {
  return operator === null ? "a running daemon that has no key" : `a running daemon with the key of ${operator}`;
}

export function describeConflict(conflict: Conflict): string {
  const other = conflict.isReplica ? "a running replica" : daemonWith(conflict.operator);
  return `${pathOf(conflict)} has other settings in ${other} on this store, so ${EFFECTS[conflict.kind]}`;
}

export function conflictError(conflict: Conflict): InputError {
  const hint = "Give it another id, or the same settings. To change it in both, stop the other daemon first.";
  return new InputError("id_in_use", describeConflict(conflict), { hint });
}
