import { ContractError, defineContract } from "../../src/sandbox/index.js";
import { SqlVerdictStore } from "../../src/store/verify/verdict-store.js";
import { acted } from "./acted.js";
import { testApi } from "./api.js";
import { eventually, localNetwork } from "./daemon.js";
import { testSandbox } from "./sandbox.js";

/** `pay` refuses until `fill`, and `claim` always refuses the account "gone". `paid` lists what was paid. */
const desk = defineContract({
  errors: { EmptyPurse: 7, AccountClosed: 8 },
  events: { Queued: { prefix: ["queued"], data: { account: "string", eta: "u64" } } },
  functions: {
    fill: { run: (env) => env.set("filled", true) },
    pay: {
      inputs: { account: "string" },
      run(env, account: string) {
        if (!env.get("filled")) throw new ContractError(7);
        env.set("paid", [...(env.get<string[]>("paid") ?? []), account]);
      },
    },
    paid: { output: { vec: "string" }, run: (env) => env.get("paid") ?? [] },
    queue: {
      inputs: { account: "string", eta: "u64" },
      run: (env, account, eta) => env.publish("Queued", { account, eta }),
    },
    claimable: {
      output: { vec: "string" },
      run: (env) => ["ann <b>", "gone"].filter((account) => !env.get(["claimed", account])),
    },
    claim: {
      inputs: { account: "string" },
      run(env, account: string) {
        if (account === "gone") throw new ContractError(8);
        env.set(["claimed", account], true);
      },
    },
  },
});

/** A sandbox with that contract, and the means to run a daemon whose workers call it. */
export async function deskScene() {
  const sandbox = await testSandbox();
  const [key, stranger] = [sandbox.createAccount(), sandbox.createAccount()];
  const contractId = sandbox.deploy(desk);
  const every = (seconds: number, firstIn = 5) => {
    const startAt = (sandbox.latest.closeTime + firstIn) * 1000;
    return { kind: "time", schedule: { kind: "interval", everyMs: seconds * 1000, startAt, timezone: "UTC" } };
  };
  const worker = (id: string, changes = {}) => ({
    id,
    network: "local",
    operator: key.publicKey(),
    targetContractId: contractId,
    functionName: "pay",
    args: ["ann"],
    trigger: every(3600),
    catchUp: "fire-all",
    latencyBoundLedgers: 2,
    graceLedgers: 1,
    ...changes,
  });

  async function start(input = {}) {
    const config = { networks: localNetwork(sandbox, { channels: [] }), ...input };
    const api = await testApi(sandbox, config, { env: { SIDEREAL_OPERATOR_SECRET: key.secret() } });
    /** Closes ledgers one at a time, and has the daemon act on each. */
    const advance = async (ledgers = 1, options = {}) => {
      for (let count = 0; count < ledgers; count++) {
        await sandbox.closeLedger(options);
        await acted(sandbox, api.network);
      }
    };
    /** Closes ledgers until the daemon has done something. */
    const advancing = <T>(look: () => T) => eventually(() => advance().then(look));
    const summary = async (id: string) => (await api.get(`/v1/workers/${id}/summary`)).body;
    const windows = (id: string, state: string) => api.items(`/v1/windows?workerId=${id}&state=${state}`);
    /** Stores misses of a second apart, up to the tip. Gives their ids, newest first. */
    const storeMisses = async (workerId: string, count: number) => {
      const { sequence, closeTime } = sandbox.latest;
      const times = Array.from({ length: count }, (_, index) => closeTime - index);
      const idAt = (time: number) => `${workerId}:t:${time * 1000}`;
      const miss = {
        workerId,
        operator: key.publicKey(),
        revision: "r",
        status: "missed",
        reason: "grace-ended",
      } as const;
      for (const conditionTime of times.toReversed()) {
        const when = {
          windowId: idAt(conditionTime),
          conditionTime,
          conditionLedger: sequence,
          deadlineLedger: sequence,
        };
        await new SqlVerdictStore(api.daemon.context.database).add("local", { ...miss, ...when });
      }
      return times.map(idAt);
    };
    return { ...api, advance, advancing, summary, windows, storeMisses };
  }

  const call = (name: string, args: unknown[] = []) => sandbox.call(stranger, contractId, name, args);
  const paid = () => sandbox.view(contractId, "paid");
  return { sandbox, key, stranger, contractId, every, worker, start, call, paid };
}
