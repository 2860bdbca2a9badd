import { defineContract } from "../../src/sandbox/index.js";
import { testFleet } from "../support/workers.js";

/** It refuses nothing, so that a call which should not have been made shows in `runs`. */
export const lenientTimelock = defineContract({
  events: {
    Queued: { prefix: ["queued"], topics: { proposal_id: "u32" }, data: { eta: "u64" } },
    Canceled: { prefix: ["canceled"], topics: { proposal_id: "u32" } },
    Executed: { prefix: ["executed"], topics: { proposal_id: "u32" } },
  },
  functions: {
    queue: {
      inputs: { proposal_id: "u32", eta: "u64" },
      run: (env, proposal_id, eta) => env.publish("Queued", { proposal_id, eta }),
    },
    cancel: { inputs: { proposal_id: "u32" }, run: (env, proposal_id) => env.publish("Canceled", { proposal_id }) },
    /** In this order: a positive number queues that proposal, and a negative one cancels it. */
    batch: {
      inputs: { steps: { vec: "i32" }, eta: "u64" },
      run(env, steps: number[], eta) {
        for (const step of steps) {
          if (step > 0) env.publish("Queued", { proposal_id: step, eta });
          else env.publish("Canceled", { proposal_id: -step });
        }
      },
    },
    execute: {
      inputs: { proposal_id: "u32" },
      run(env, proposal_id) {
        env.set(proposal_id, (env.get<number>(proposal_id) ?? 0) + 1);
        env.publish("Executed", { proposal_id });
      },
    },
    runs: { inputs: { proposal_id: "u32" }, output: "u32", run: (env, proposal_id) => env.get(proposal_id) ?? 0 },
  },
});

export const SAME_PROPOSAL = "cancel.args.proposal_id == event.args.proposal_id";

export function executing(contractId: string, trigger: object = {}) {
  const cancelOn = { eventTopic: "canceled", where: SAME_PROPOSAL };
  return {
    targetContractId: contractId,
    functionName: "execute",
    args: [{ expr: "event.args.proposal_id" }],
    trigger: { kind: "event", contractId, eventTopic: "queued", dueAt: "event.args.eta", cancelOn, ...trigger },
    catchUp: "fire-all",
    latencyBoundLedgers: 3,
    graceLedgers: 3,
  };
}

/** A fleet with a timelock. Ledgers close five seconds apart. */
export async function timelockFleet(sandboxOptions = {}) {
  const world = await testFleet(sandboxOptions);
  const { sb, fleet } = world;
  const timelock = sb.deploy(lenientTimelock);
  const stranger = sb.createAccount();
  await fleet.advance();
  /** Gives the ledger that the call lands in. */
  const call = async (name: string, ...args: unknown[]) => {
    await fleet.quiet();
    await sb.invoke(stranger, timelock, name, args);
    await fleet.advance();
    return sb.latest.sequence;
  };
  /** A time this many seconds after the next ledger closes. */
  const etaIn = (seconds: number) => BigInt(sb.latest.closeTime + 5 + seconds);
  return {
    ...world,
    timelock,
    call,
    etaIn,
    job: (trigger = {}, changes = {}) => world.worker({ ...executing(timelock, trigger), ...changes }),
    queue: (id: number, seconds: number) => call("queue", id, etaIn(seconds)),
    runs: (...ids: number[]) => Promise.all(ids.map((id) => sb.view(timelock, "runs", [id]))),
    states: async () => (await world.windows()).toSorted(byId).map(({ state }) => state),
  };
}

const byId = (a, b) => (a.windowId < b.windowId ? -1 : 1);
