import { InputError } from "../../base/errors.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { ending } from "../definition/ownership.js";
import { type RegisteredWorker, registerWorkers } from "../definition/registration.js";
import { parseWorker, type WorkerInput } from "../definition/worker-schema.js";
import type { Turn } from "./dispatcher.js";
import type { RunnerOptions } from "./runner-options.js";
import { WindowLoop } from "./window-loop.js";

/**
 * Fires one network's workers. Any number of runners may share a store, and each window still gets one call.
 *
 * @example
 * const runner = new WorkerRunner({ network: "testnet", client, submitter, store, claims });
 * await runner.setWorkers([payroll]);
 * await runner.run(signal);
 */
export class WorkerRunner extends WindowLoop {
  private registering: Promise<unknown> = Promise.resolve();

  constructor(options: RunnerOptions) {
    super(options, "worker");
  }

  /**
   * Checks and registers the network's workers, and runs those with `role: run` from now on. If any is refused, nothing
   * changes. A worker that is left out stops being fired, and goes on owing its windows unless it is retired.
   */
  setWorkers(inputs: readonly WorkerInput[], signal?: AbortSignal): Promise<RegisteredWorker[]> {
    const registered = this.registering.then(async () => {
      const { context } = this;
      const workers = inputs.map(parseWorker);
      for (const { id, network, role, guards } of workers) {
        const refuse = (problem: string) => new InputError("invalid_worker", `Worker ${id}: ${problem}`);
        if (network !== context.network) throw refuse(`its network is ${network}, and the runner's ${context.network}`);
        if (role === "run" && guards && !context.guard) throw refuse("it has guards, and the runner no WorkerGuard");
      }
      const tip = await context.tip.current(signal);
      const all = await registerWorkers({ ...context, operator: context.submitter?.operator }, workers, tip, signal);
      await this.follow(all, tip);
      return all;
    });
    this.registering = registered.catch(() => {});
    return registered;
  }

  /** Runs those with `role: run` from now on, of workers that the caller has registered. */
  async follow(workers: readonly RegisteredWorker[], tip: LedgerStamp): Promise<void> {
    this.see(tip);
    const own = workers.filter(({ worker }) => worker.role === "run");
    await this.track(own, tip.sequence);
  }

  /** Ends a worker's revision at the tip, so that it owes no later window. */
  async retire(workerId: string, signal?: AbortSignal): Promise<void> {
    const { store, network, tip, submitter } = this.context;
    const { sequence } = await tip.current(signal);
    await store.amend(network, new Map([[workerId, ending(workerId, sequence, submitter?.operator)]]));
  }

  protected async takeTurn(turn: Turn): Promise<void> {
    const claim = await turn.claim();
    if (typeof claim === "object") await claim.fire();
  }
}
