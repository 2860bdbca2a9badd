import { ContractError, defineContract } from "../../src/sandbox/index.js";
import { WorkerControls } from "../../src/store/workers/worker-controls.js";
import { testFleet } from "../support/workers.js";

/** `pass` refuses with the code that was set, or with 0 accepts any number of calls. `via` does so through another gate. */
export const gate = defineContract({
  errors: { Cancelled: 208, Busy: 7 },
  functions: {
    set: { inputs: { code: "u32" }, run: (env, code: number) => env.set("code", code) },
    pass: {
      run(env) {
        const code = env.get<number>("code");
        if (code) throw new ContractError(code);
        env.set("total", (env.get<number>("total") ?? 0) + 1);
      },
    },
    via: { inputs: { other: "address" }, run: (env, other: string) => void env.call(other, "pass", []) },
    despite: {
      inputs: { other: "address" },
      run(env, other: string) {
        try {
          env.call(other, "pass", []);
        } catch {
          env.set("caught", true);
        }
        throw new ContractError(208);
      },
    },
    relay: {
      inputs: { caught: "address", other: "address" },
      run(env, caught: string, other: string) {
        try {
          env.call(caught, "pass", []);
        } catch {
          env.set("caught", true);
        }
        env.call(other, "pass", []);
      },
    },
    total: { output: "u32", run: (env) => env.get("total") ?? 0 },
  },
});

/** A fleet with a gate. Its workers are due every 12 ledgers, and have 2 ledgers of bound and 2 of grace. */
export async function gateFleet(sandboxOptions = {}) {
  const world = await testFleet(sandboxOptions);
  const { sb, fleet, database, key } = world;
  const [target, stranger] = [sb.deploy(gate), sb.createAccount()];
  const job = (changes = {}) =>
    world.worker({ catchUp: "fire-all", latencyBoundLedgers: 2, graceLedgers: 2, ...changes });
  const send = async (name, args = [], contract = target) => {
    await sb.invoke(stranger, contract, name, args);
    await fleet.advance();
  };
  return {
    ...world,
    target,
    job,
    send,
    gated: (changes = {}) => job({ targetContractId: target, functionName: "pass", ...changes }),
    controls: new WorkerControls(database, [key.publicKey()]),
    /** Closes ledgers up to the next full minute, and then some more. */
    nextWindow: (more = 6) => fleet.advance((60 - (sb.latest.closeTime % 60)) / 5 + more),
    states: async (id?: string) => (await world.windows(id)).map(({ state }) => state),
    notices: (type) => fleet.notices.filter((notice) => notice.type === type).map(({ message }) => message),
  };
}
