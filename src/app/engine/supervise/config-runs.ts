// Daemons with different configs can share a store, and none has a name. So a config that lacks a monitor has dropped
// it only if an earlier run of that same config had it, and these are the rules for finding that run.
import { hostname } from "node:os";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ConfigRun } from "../../../store/app/config-run-store.js";
import { hashOf } from "../../../workers/definition/revision.js";
import type { Config } from "../../config/config-schema.js";
import { byPath } from "../resources/resources.js";

/** What can be told of a run before its keys are open. */
export type ConfigOrigin = Pick<ConfigRun, "path" | "place" | "names">;

/** What stays the same over a daemon's reloads. */
export type RunIdentity = Omit<ConfigRun, "names" | "leaving">;

export const namesIn = (config: Config) => [...byPath(config).keys()].sort();

/** Containers on a host's network have its name and may have one path, but then not one port. */
export function originOf(config: Config, file: string | undefined): ConfigOrigin {
  const path = file === undefined ? (process.argv[1] ?? "") : resolve(file);
  const place = file === undefined ? undefined : hashOf([hostname(), path, config.server && config.server.port]);
  return { path: hashOf(path), place, names: namesIn(config) };
}

export function isSameFile(one: ConfigOrigin, other: ConfigOrigin): boolean {
  return one.place !== undefined && one.place === other.place;
}

export function declaresTheSame(one: ConfigOrigin, other: ConfigOrigin): boolean {
  return isDeepStrictEqual(one.names, other.names);
}

/** Those that a config is most likely an edit of. None if it has nothing but sinks in common with any, or is in doubt. */
function likeliest(own: ConfigOrigin, runs: readonly ConfigRun[]): ConfigRun[] {
  const names = new Set(own.names.filter((name) => !name.startsWith("sinks/")));
  const shared = (run: ConfigRun) => run.names.filter((name) => names.has(name)).length;
  const most = Math.max(Math.min(names.size, 1), ...runs.map(shared));
  const best = runs.filter((run) => shared(run) === most);
  return best.every((run) => declaresTheSame(run, best[0] ?? run)) ? best : [];
}

/**
 * The runs that this one follows. It is sure of a reload, and of the same file on the same host. A container that is
 * made anew has another host's name, and a program's config has no file, so those go by what they declare.
 *
 * @param running The holders of the daemons that are running.
 */
export function earlierRuns(
  own: RunIdentity & ConfigOrigin,
  runs: readonly ConfigRun[],
  running: ReadonlySet<string>,
): { earlier: ConfigRun[]; isSure: boolean } {
  const hasSameKey = ({ operator }: ConfigRun) => operator === own.operator;
  const hasStopped = ({ holder }: ConfigRun) => !running.has(holder);
  const sure = runs.filter(
    (run) => run.holder === own.holder || (isSameFile(own, run) && (hasSameKey(run) || hasStopped(run))),
  );
  if (sure.length > 0) return { earlier: sure, isSure: true };
  const stopped = runs.filter((run) => hasSameKey(run) && hasStopped(run));
  // Whatever its path, since a file may be moved.
  const unchanged = stopped.filter((run) => declaresTheSame(own, run));
  const onSamePath = stopped.filter(({ path }) => path === own.path);
  return { earlier: unchanged.length > 0 ? unchanged : likeliest(own, onSamePath), isSure: false };
}
