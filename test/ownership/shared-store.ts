import { SqlWorkerStore } from "../../src/store/workers/worker-store.js";
import { testApi } from "../support/api.js";
import { localNetwork } from "../support/daemon.js";
import { storeLocation, testDatabase } from "../support/database.js";
import { counter, testSandbox } from "../support/sandbox.js";
import { every } from "../support/workers.js";

/** A sandbox, one store, and daemons on it whose keys go by people's names. */
export async function sharedStore() {
  const sandbox = await testSandbox();
  const keys = Object.fromEntries(["alice", "bob", "carol"].map((name) => [name, sandbox.createAccount()]));
  const targetContractId = sandbox.deploy(counter);
  await sandbox.closeLedger();
  const store = await storeLocation();
  const database = await testDatabase({ location: store });
  const nameOf = (account: string) => Object.keys(keys).find((name) => keys[name].publicKey() === account);

  /** By default it is not due for a year. */
  const worker = (operator: string, fields: object = {}) => ({
    id: "job",
    network: "local",
    operator: keys[operator].publicKey(),
    targetContractId,
    functionName: "tick",
    trigger: every(365 * 86_400),
    catchUp: "fire-all",
    ...fields,
  });

  const start = async (key: string | undefined, config: object = {}, options: object = {}) => {
    const env = key ? { SIDEREAL_OPERATOR_SECRET: keys[key].secret() } : {};
    const networks = localNetwork(sandbox, { channels: [] });
    const api = await testApi(sandbox, { store, networks, ...config }, { env, ...options });
    return { ...api, declare: (...workers) => api.reload({ ...api.config, workers }) };
  };

  /** Each stored worker's revisions, oldest first. */
  const revisions = async () => {
    const records = await new SqlWorkerStore(database).workers("local");
    const termsOf = ({ operator, graceLedgers, activeUntil }: any) => ({
      operator: nameOf(operator),
      graceLedgers,
      ended: activeUntil !== undefined,
    });
    return Object.fromEntries(records.map((record) => [record.workerId, record.revisions.map(termsOf)]));
  };

  return { sandbox, keys, store, database, targetContractId, nameOf, worker, start, revisions };
}

export type SharedStore = Awaited<ReturnType<typeof sharedStore>>;
export type TestDaemon = Awaited<ReturnType<SharedStore["start"]>>;
