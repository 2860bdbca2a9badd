import { Operation } from "@stellar/stellar-sdk";
import { onTestFinished } from "vitest";
import { SqlVerdictStore } from "../../src/store/verify/verdict-store.js";
import { WorkerHistory } from "../../src/store/workers/record/worker-history.js";
import { mergeVerdicts } from "../../src/verify/verdicts/window-verdict.js";
import { Fleet, type ProcessOptions } from "./fleet.js";
import { counter, testSandbox } from "./sandbox.js";

export function every(seconds: number) {
  return { kind: "time", schedule: { kind: "interval", everyMs: seconds * 1000, timezone: "UTC" } } as const;
}

/** A sandbox with a `counter`, an operator and a store. Its ledgers close on multiples of five seconds. */
export async function testFleet(sandboxOptions?: Parameters<typeof testSandbox>[0]) {
  const sb = await testSandbox(sandboxOptions);
  const fleet = new Fleet(sb);
  onTestFinished(() => fleet.stop());
  const key = sb.createAccount();
  const contractId = sb.deploy(counter);
  await sb.closeLedger();
  const database = await fleet.database();
  const history = new WorkerHistory(database);

  /** By default it calls `tick` every minute. */
  const worker = (changes: object = {}) => ({
    id: "job",
    network: "local",
    operator: key.publicKey(),
    targetContractId: contractId,
    functionName: "tick",
    trigger: every(60),
    ...changes,
  });
  const run = async (workers, options: Partial<ProcessOptions> = {}) => {
    const parts = fleet.process({ key, database, ...options });
    const registered = await parts.setWorkers(workers);
    return { ...parts, registered, stop: fleet.start(parts.runner) };
  };
  /** A runner with the verifier that a daemon has beside it. */
  const runVerified = async (workers, options: Partial<ProcessOptions> = {}) => {
    const parts = await run(workers, options);
    parts.verifier.setWorkers(parts.registered.map(({ worker, revisions }) => ({ workerId: worker.id, revisions })));
    const stopVerifier = fleet.start(parts.verifier);
    return { ...parts, stop: () => Promise.all([parts.stop(), stopVerifier()]) };
  };
  /** Oldest first. */
  const verdicts = async (workerId?: string) =>
    mergeVerdicts((await new SqlVerdictStore(database).list({ workerId, limit: 100_000 })).items);
  const statuses = async (workerId?: string) =>
    (await verdicts(workerId)).map(({ status, reason }) => [status, reason].filter(Boolean).join(" "));
  const channels = async (count: number) => {
    const accounts = Array.from({ length: count }, () => sb.createAccount());
    const signer = { ed25519PublicKey: key.publicKey(), weight: 1 };
    for (const account of accounts) await sb.send(account, [Operation.setOptions({ signer })]);
    await fleet.advance();
    return accounts.map((account) => account.publicKey());
  };
  /** Oldest first. */
  const windows = async (workerId?: string) => (await history.windows({ workerId, limit: 1000 })).items.reverse();
  const total = async (contract = contractId) => Number(await sb.view(contract, "total", []));
  const noticeTypes = () => fleet.notices.map((notice) => notice.type);
  return {
    sb,
    fleet,
    key,
    contractId,
    database,
    history,
    worker,
    run,
    runVerified,
    verdicts,
    statuses,
    channels,
    windows,
    total,
    noticeTypes,
  };
}

/** A worker that passes its window's id to `bump`. */
export const BUMP = { functionName: "bump", args: [{ expr: "windowId" }], catchUp: "fire-all" };
