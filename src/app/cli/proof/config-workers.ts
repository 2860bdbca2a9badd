import { InputError } from "../../../base/errors.js";
import { knownPassphrase } from "../../../chain/networks.js";

/** The config's networks, or the one that `--network` names by its id there, its public name or its passphrase. */
export function chosenNetworks<T extends { passphrase: string }>(
  { networks, name: where }: { networks: Record<string, T>; name: string },
  { network: name }: { network?: string },
) {
  const all = Object.entries(networks);
  if (name === undefined) return new Map(all);
  const byId = all.filter(([id]) => id === name);
  const chosen =
    byId.length > 0 ? byId : all.filter(([, { passphrase }]) => passphrase === (knownPassphrase(name) ?? name));
  if (chosen.length > 0) return new Map(chosen);
  const hint = `Its networks are: ${all.map(([id]) => id).join(", ")}.`;
  throw new InputError("unknown_network", `${where} has no network "${name}"`, { hint });
}

/** The workers that are named, or all of them if none is. */
export function chosenWorkers<T extends { id: string }>(workers: readonly T[], ids: readonly string[], where: string) {
  const unknown = ids.find((id) => !workers.some((worker) => worker.id === id));
  if (unknown !== undefined) throw new InputError("unknown_worker", `There is no worker "${unknown}" in ${where}`);
  if (workers.length === 0) throw new InputError("unknown_worker", `There are no workers in ${where}`);
  return workers.filter(({ id }) => ids.length === 0 || ids.includes(id));
}
