import { backstopProblem } from "../../backstop/subscription.js";
import { BUILT_IN_SPECS } from "../../decode/specs/load-spec.js";
import { listsOf } from "../../watch/monitors/monitor-schema.js";
import { specNamed } from "../../watch/monitors/subscribe.js";
import { leaderOf } from "../../workers/definition/after.js";
import { pairingProblem } from "../../workers/firing/step-one.js";
import type { Config, Resources } from "./config-schema.js";
import type { Mistake, Path } from "./document.js";
import { suggestion } from "./mistakes.js";

type Declared = Resources & Pick<Config, "networks">;

/** Each log is of a declared network, and is the only one of its operator there. */
export function logMistakes({ networks, logs }: Pick<Config, "logs"> & { networks: object }): Mistake[] {
  const seen = new Set<string>();
  return logs.flatMap(({ network, operator }, index) => {
    if (!Object.hasOwn(networks, network)) {
      const message = `there is no network "${network}". ${suggestion(network, Object.keys(networks))}`;
      return [{ path: ["logs", index, "network"], message }];
    }
    const isRepeat = seen.size === seen.add(`${operator} ${network}`).size;
    return isRepeat ? [{ path: ["logs", index, "operator"], message: "has two logs on this network" }] : [];
  });
}

/** Names that are declared twice, or used and not declared. */
export function referenceMistakes(config: Declared, { checkSinks = true } = {}): Mistake[] {
  const mistakes: Mistake[] = [];
  /** @param key The member that holds the name, in a list of objects. */
  const unique = (list: readonly unknown[], path: Path, key?: string) => {
    const seen = new Set<string>();
    for (const [index, entry] of list.entries()) {
      const name: string = key ? Object(entry)[key] : entry;
      const place = key ? [...path, index, key] : [...path, index];
      if (seen.has(name)) mistakes.push({ path: place, message: `"${name}" is listed twice` });
      seen.add(name);
    }
    return seen;
  };
  const known = (kind: string, names: ReadonlySet<string>) => (name: string, path: Path) => {
    if (!names.has(name))
      mistakes.push({ path, message: `there is no ${kind} "${name}". ${suggestion(name, [...names])}` });
  };
  const network = known("network", new Set(Object.keys(config.networks)));
  const sink = known("sink", new Set(Object.keys(config.sinks)));
  const spec = known("spec", new Set([...BUILT_IN_SPECS, ...Object.keys(config.specs)]));
  const list = known("list", new Set(Object.keys(config.lists)));
  const worker = known("worker", unique(config.workers, ["workers"], "id"));
  const sinks = (names: readonly string[], ...owner: Path) => {
    unique(names, [...owner, "notify"]);
    if (checkSinks) for (const [index, name] of names.entries()) sink(name, [...owner, "notify", index]);
  };

  for (const [id, { rpc, channels = [], notify }] of Object.entries(config.networks)) {
    unique(rpc, ["networks", id, "rpc"], "name");
    unique(channels, ["networks", id, "channels"]);
    sinks(notify, "networks", id);
  }
  unique(config.monitors, ["monitors"], "id");
  for (const [index, monitor] of config.monitors.entries()) {
    network(monitor.network, ["monitors", index, "network"]);
    sinks(monitor.notify, "monitors", index);
    for (const name of listsOf([monitor])) list(name, ["monitors", index, "select", "addresses", "list"]);
    const named = typeof monitor.spec === "string" ? monitor.spec : undefined;
    if (named && !specNamed(named, config.specs)) spec(named, ["monitors", index, "spec"]);
  }
  const byId = new Map(config.workers.map((entry) => [entry.id, entry]));
  for (const [index, entry] of config.workers.entries()) {
    network(entry.network, ["workers", index, "network"]);
    sinks(entry.notify, "workers", index);
    const leader = leaderOf(entry);
    if (leader === undefined || entry.role !== "run") continue;
    worker(leader, ["workers", index, "after"]);
    const first = typeof entry.after === "object" ? byId.get(leader) : undefined;
    const problem = first && pairingProblem(first, entry);
    if (problem) mistakes.push({ path: ["workers", index, "after"], message: `require: success ${problem}` });
  }
  unique(config.backstops, ["backstops"], "subscriptionId");
  for (const [index, { workerId, manifestUrl, notify }] of config.backstops.entries()) {
    if (manifestUrl === undefined) worker(workerId, ["backstops", index, "workerId"]);
    sinks(notify, "backstops", index);
    const covered = config.workers.find(({ id }) => id === workerId);
    const problem = covered && backstopProblem({ worker: covered, revisions: [] });
    if (problem)
      mistakes.push({ path: ["backstops", index, "workerId"], message: `cannot cover ${workerId}: ${problem}` });
  }
  return mistakes;
}
