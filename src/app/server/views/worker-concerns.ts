import { getOrAdd } from "../../../base/get-or-add.js";
import type { ConcernType } from "../../../notify/concern-kinds.js";
import type { Worker } from "../../../workers/definition/worker-schema.js";
import type { Concern } from "../schemas/concerns.js";

/** The concerns of a network or an account under which its workers are neither fired nor judged as they should be. */
const STOP_WORKERS: readonly ConcernType[] = [
  "network.rpc_down",
  "network.tip_stale",
  "network.config_pending",
  "source.halted",
  "operator.signer_down",
];

const stopsWorkers = ({ id }: Concern) => STOP_WORKERS.some((kind) => id.startsWith(`${kind}:`));
const isCritical = ({ severity }: Concern) => severity === "critical";

/** Gives the function that finds a worker's own concerns and those of what it depends on, the gravest first. */
export function workerConcerns(all: readonly Concern[]) {
  const bySubject = new Map<string, Concern[]>();
  for (const concern of all)
    getOrAdd(bySubject, `${concern.subject.kind}/${concern.subject.id}`, () => []).push(concern);
  const about = (subject: string) => bySubject.get(subject) ?? [];
  return ({ id, network, role, operator }: Worker): Concern[] => {
    const shared = [...about(`network/${network}`), ...(role === "run" ? about(`account/${operator}`) : [])];
    const both = [...about(`worker/${id}`), ...shared.filter(stopsWorkers)];
    return [...both.filter(isCritical), ...both.filter((concern) => !isCritical(concern))];
  };
}

/**
 * Lowest for the worst. Work that is not being done comes before a past loss. In an outage every worker has a concern,
 * and those with one of their own still come first.
 */
export function troubleRank(concerns: readonly Concern[]): number {
  const own = concerns.filter(({ subject }) => subject.kind === "worker");
  const tests = [
    own.some((concern) => isCritical(concern) && !concern.acknowledgeable),
    own.some(isCritical),
    own.length > 0 && concerns.some(isCritical),
    concerns.some(isCritical),
    own.length > 0,
    true,
  ];
  return tests.indexOf(true);
}
