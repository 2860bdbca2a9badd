import { backstopProblem } from "../../backstop/subscription.js";
import { InputError } from "../../base/errors.js";
import { createDecoder } from "../../decode/decoder.js";
import { compileWhere } from "../../decode/expressions/where.js";
import { CATALOGS } from "../../decode/specs/load-spec.js";
import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import { importedContracts, specNamed, subscribe } from "../../watch/monitors/subscribe.js";
import type { Config, Resources } from "./config-schema.js";
import type { Mistake, Path } from "./document.js";
import { suggestion } from "./mistakes.js";

type Declared = Resources & Pick<Config, "networks">;

/** Names that are declared twice, or used and not declared. */
export function referenceMistakes(config: Declared, { checkSinks = true } = {}): Mistake[] {
  const mistakes: Mistake[] = [];
  const unique = (names: readonly string[], pathOf: (index: number) => Path) => {
    const seen = new Set<string>();
    for (const [index, name] of names.entries()) {
      if (seen.has(name)) mistakes.push({ path: pathOf(index), message: `"${name}" is listed twice` });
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
  const spec = known("spec", new Set([...CATALOGS, ...Object.keys(config.specs)]));
  const worker = known(
    "worker",
    unique(
      config.workers.map(({ id }) => id),
      (index) => ["workers", index, "id"],
    ),
  );
  const sinks = (names: readonly string[], ...owner: Path) => {
    unique(names, (index) => [...owner, "notify", index]);
    if (checkSinks) for (const [index, name] of names.entries()) sink(name, [...owner, "notify", index]);
  };

  for (const [id, { rpc, channels = [], notify }] of Object.entries(config.networks)) {
    unique(
      rpc.map(({ name }) => name),
      (index) => ["networks", id, "rpc", index, "name"],
    );
    unique(channels, (index) => ["networks", id, "channels", index]);
    sinks(notify, "networks", id);
  }
  unique(
    config.monitors.map(({ id }) => id),
    (index) => ["monitors", index, "id"],
  );
  for (const [index, monitor] of config.monitors.entries()) {
    network(monitor.network, ["monitors", index, "network"]);
    sinks(monitor.notify, "monitors", index);
    const named = typeof monitor.spec === "string" ? monitor.spec : undefined;
    if (named && !specNamed(named, config.specs)) spec(named, ["monitors", index, "spec"]);
  }
  for (const [index, entry] of config.workers.entries()) {
    network(entry.network, ["workers", index, "network"]);
    sinks(entry.notify, "workers", index);
    if (entry.after !== undefined) worker(entry.after, ["workers", index, "after"]);
  }
  unique(
    config.backstops.map((entry) => entry.subscriptionId),
    (index) => ["backstops", index, "subscriptionId"],
  );
  for (const [index, { workerId, notify }] of config.backstops.entries()) {
    worker(workerId, ["backstops", index, "workerId"]);
    sinks(notify, "backstops", index);
    const covered = config.workers.find(({ id }) => id === workerId);
    const problem = covered && backstopProblem({ worker: covered, revisions: [] });
    if (problem)
      mistakes.push({ path: ["backstops", index, "workerId"], message: `cannot cover ${workerId}: ${problem}` });
  }
  return mistakes;
}

/** Selectors and filters that do not fit their specs, as far as can be told without the chain. */
export async function monitorMistakes({ monitors, specs }: Pick<Resources, "monitors" | "specs">): Promise<Mistake[]> {
  const failure = async (some: readonly Monitor[]) => {
    try {
      const typed = some.map((monitor) => {
        if (monitor.where === undefined || importedContracts(monitor).length === 0) return monitor;
        // Its arguments are known only once the contracts' specs are imported.
        compileWhere(monitor.where, ["any"]);
        return { ...monitor, where: undefined };
      });
      await createDecoder(await subscribe(typed, specs), { networkPassphrase: "" });
      return undefined;
    } catch (error) {
      if (error instanceof InputError) return [error.message, error.hint].filter(Boolean).join("\n");
      throw error;
    }
  };
  if (monitors.length === 0 || !(await failure(monitors))) return [];
  const mistakes: Mistake[] = [];
  for (const [index, monitor] of monitors.entries()) {
    const stages = [
      ["spec", { ...monitor, select: undefined, where: undefined }],
      ["select", { ...monitor, where: undefined }],
      ["where", monitor],
    ] as const;
    for (const [key, partial] of stages) {
      const message = await failure([partial]);
      if (message === undefined) continue;
      mistakes.push({ path: ["monitors", index, key], message });
      break;
    }
  }
  return mistakes;
}
