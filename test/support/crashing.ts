import type { Fleet, ProcessOptions } from "./fleet.js";

/**
 * A runner that dies at its `lifetime`th step: before or after a request or a store call. A `lifetime` can also name
 * the step. From then on nothing that it does reaches the node or the store.
 */
export async function mortalRunner(fleet: Fleet, options: ProcessOptions, workers, lifetime: number | string) {
  let left = Infinity;
  let isStarted = false;
  const life = { diedAt: undefined as string | undefined };
  const step = (name: string) => {
    if (name === lifetime && isStarted) left = 0;
    if (--left > 0) return;
    life.diedAt ??= name;
    throw new Error("The process is dead");
  };
  const { runner, setWorkers } = fleet.process({ ...options, step });
  await setWorkers(workers);
  isStarted = true;
  if (typeof lifetime === "number") left = lifetime;
  return Object.assign(life, { stop: fleet.start(runner) });
}
