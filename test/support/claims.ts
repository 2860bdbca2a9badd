import { SqlClaimStore } from "../../src/store/workers/claim-store.js";
import { WorkerHistory } from "../../src/store/workers/record/worker-history.js";
import { SqlWorkerStore } from "../../src/store/workers/worker-store.js";
import { testDatabase } from "./database.js";

export const LEASE_MS = 30_000;
export const SPENDING = { day: 1, budgetStroops: 1000, leaseMs: LEASE_MS };

export function owedWindow(name: string, changes: object = {}) {
  return {
    windowId: `job:e:${name}`,
    workerId: "job",
    conditionLedger: 10,
    deadlineLedger: 22,
    kind: "event",
    revision: "r",
    operator: "G",
    graceLedgers: 12,
    catchUp: "fire-all",
    conditionTime: 50,
    contractId: "C",
    functionName: "pay",
    args: [name],
    ...changes,
  };
}

export function signed(hash: string, changes: object = {}) {
  const bounds = { signedAtLedger: 10, maxLedger: 16 };
  return {
    purpose: "call",
    sourceAccount: "A",
    sequence: "1",
    hash,
    innerHash: hash,
    envelopeXdr: "",
    fee: 400,
    ...bounds,
    ...changes,
  };
}

/** A store with the worker `job`, read up to ledger 10, and these windows. */
export async function testClaims(windows: ReturnType<typeof owedWindow>[], location?: string) {
  const time = { ms: 1_000_000 };
  const database = await testDatabase({ location, clock: { now: () => time.ms } });
  const [store, claims] = [new SqlWorkerStore(database), new SqlClaimStore(database)];
  const position = { through: { sequence: 10, closeTime: 50 } };
  await store.amend("local", new Map([["job", () => ({ owned: true, revisions: [], position })]]));
  await store.openWindows(windows);
  const claim = (window, changes: object = {}) =>
    claims.claim({
      network: "local",
      window,
      operator: "G",
      sourceAccounts: ["A", "B"],
      tip: 10,
      serial: false,
      leaseMs: LEASE_MS,
      ...changes,
    });
  /** Claims a window and journals one envelope for it. */
  const launch = async (window, attempt = signed("aa")) => {
    const { claim: held } = await claim(window);
    await claims.journal(held, attempt, SPENDING);
    return (await claims.live("local")).find(({ id }) => id === held.id);
  };
  return { time, database, store, claims, history: new WorkerHistory(database), claim, launch };
}
