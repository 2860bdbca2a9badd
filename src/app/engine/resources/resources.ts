import type { BackstopConfig, Resources } from "../../config/config-schema.js";

export type Kind = keyof Resources;

export const RESOURCE_KINDS = ["specs", "sinks", "lists", "monitors", "workers", "backstops"] as const satisfies Kind[];

export interface ResourceName {
  readonly kind: Kind;
  readonly id: string;
}

/** Such as `workers/payroll`. */
export function pathOf({ kind, id }: ResourceName): string {
  return `${kind}/${id}`;
}

/** The resources of one kind, by id. */
export function byId(resources: Resources, kind: Kind): Map<string, unknown> {
  const declared = resources[kind];
  if (!Array.isArray(declared)) return new Map(Object.entries(declared));
  return new Map(declared.map((entry) => [String(Reflect.get(entry, keyOf(kind))), entry]));
}

/** The resources of every kind, by path. */
export function byPath(resources: Resources): Map<string, unknown> {
  const ofKind = (kind: Kind) => [...byId(resources, kind)].map(([id, body]) => [pathOf({ kind, id }), body] as const);
  return new Map(RESOURCE_KINDS.flatMap(ofKind));
}

/** The member that holds a resource's id. */
export function keyOf(kind: Kind): "id" | "subscriptionId" {
  return kind === "backstops" ? "subscriptionId" : "id";
}

/** The reverse of `byId`. */
export function resourcesFrom(of: (kind: Kind) => Map<string, unknown>): Resources {
  return {
    specs: Object.fromEntries(of("specs")),
    sinks: Object.fromEntries(of("sinks")),
    lists: Object.fromEntries(of("lists")),
    monitors: [...of("monitors").values()],
    workers: [...of("workers").values()],
    backstops: [...of("backstops").values()],
  } as Resources;
}

export function without(resources: Resources, names: readonly ResourceName[]): Resources {
  if (names.length === 0) return resources;
  const paths = new Set(names.map(pathOf));
  return resourcesFrom(
    (kind) => new Map([...byId(resources, kind)].filter(([id]) => !paths.has(pathOf({ kind, id })))),
  );
}

/** The spec, list or worker without which a resource cannot run. A sink is not one: its alerts can wait. */
export function prerequisitesOf(kind: Kind, body: unknown): ResourceName[] {
  const { spec, select, after, workerId } = Object(body);
  const named = (of: Kind, id: unknown) => (typeof id === "string" ? [{ kind: of, id }] : []);
  if (kind === "monitors") return [...named("specs", spec), ...named("lists", select?.addresses?.list)];
  if (kind === "workers") return named("workers", after?.worker ?? after);
  return kind === "backstops" ? named("workers", workerId) : [];
}

/** The sinks that a body names, whatever else is wrong with it. */
export function sinksOf(body: unknown): string[] {
  const { notify } = Object(body);
  return Array.isArray(notify) ? notify.filter((name) => typeof name === "string") : [];
}

/** The operator who fires a stored worker. The body may be one that no longer passes its check. */
export function runBy(body: unknown): string | undefined {
  const { role, operator } = Object(body);
  return role !== "verify" && typeof operator === "string" ? operator : undefined;
}

export function onNetwork(network: string, { specs, lists, monitors, workers, backstops }: Resources): Resources {
  const own = workers.filter((worker) => worker.network === network);
  const networks = new Map(workers.map((worker) => [worker.id, worker.network]));
  // Until its manifest has been fetched, a backstop could be on any network.
  const isHere = ({ workerId, manifestUrl }: BackstopConfig) =>
    networks.has(workerId) ? networks.get(workerId) === network : manifestUrl !== undefined;
  return {
    specs,
    sinks: {},
    lists,
    monitors: monitors.filter((monitor) => monitor.network === network),
    workers: own,
    backstops: backstops.filter(isHere),
  };
}
