import { setImmediate as nextTurn } from "node:timers/promises";
import { TransactionBuilder } from "@stellar/stellar-sdk";
import { SorobanRpcClient } from "../../src/chain/rpc/client.js";
import { TipWatcher } from "../../src/chain/rpc/tip/tip.js";
import { OperatorSigner } from "../../src/submit/signers/operator-signer.js";
import type { SignedAttempt } from "../../src/submit/submitter.js";
import { TxSubmitter, type TxSubmitterOptions } from "../../src/submit/tx-submitter.js";
import type { WorkerDefinition } from "../../src/workers/definition/definition.js";
import { counter, testSandbox } from "./sandbox.js";

const instant = { now: () => 0, date: () => 0, sleep: async () => {} };

/** A submitter on a sandbox that closes a ledger whenever everyone is waiting for one. */
export async function testSubmitter(
  options: Partial<TxSubmitterOptions> = {},
  sandboxOptions?: Parameters<typeof testSandbox>[0],
) {
  const sb = await testSandbox(sandboxOptions);
  const { networkPassphrase, node } = sb;
  const operator = sb.createAccount();
  const signer = OperatorSigner.fromSecret(operator.secret(), { networkPassphrase });
  const contractId = sb.deploy(counter);
  await sb.closeLedger();

  const client = new SorobanRpcClient({ url: sb.url, fetch: node.fetch, attempts: 1, clock: instant });
  const hooks = { beforeClose: async () => {} };
  const closeWhenQuiet = async (_ms: number, signal?: AbortSignal) => {
    for (let quiet = 0, seen = -1; quiet < 8; await nextTurn()) {
      quiet = seen === node.requests.length ? quiet + 1 : 0;
      seen = node.requests.length;
    }
    signal?.throwIfAborted();
    await hooks.beforeClose();
    signal?.throwIfAborted();
    await sb.closeLedger();
  };
  const tip = new TipWatcher(client, { clock: { now: () => 0, sleep: closeWhenQuiet } });
  const submitter = new TxSubmitter({ client, signer, networkPassphrase, tip, ...options });

  const worker = (changes: Partial<WorkerDefinition> = {}): WorkerDefinition => ({
    id: "ticker",
    operator: signer.publicKey,
    network: "local",
    targetContractId: contractId,
    functionName: "tick",
    buildArgs: () => [],
    trigger: { kind: "time", schedule: { kind: "interval", everyMs: 60_000, timezone: "UTC" } },
    ...changes,
  });
  const journalled: SignedAttempt[] = [];
  const journal = async (attempt: SignedAttempt) => journalled.push(attempt) > 0;
  /** Runs once, before the next ledger closes. */
  const beforeNextClose = (work: () => unknown) => {
    hooks.beforeClose = async () => {
      hooks.beforeClose = async () => {};
      await work();
    };
  };
  /** Signs a call and keeps it from the network, as a process does that dies right after journalling. */
  const signOnly = async (definition = worker()) => {
    const crash = async (attempt: SignedAttempt) => {
      await journal(attempt);
      throw new Error("crashed");
    };
    await submitter.submit(definition, [], { journal: crash });
    return journalled.at(-1)!;
  };
  const decode = (envelopeXdr: string) => TransactionBuilder.fromXdr(envelopeXdr, networkPassphrase);
  const total = async () => Number(await sb.view(contractId, "total", []));
  const parts = { sb, node, client, tip, operator, signer, submitter, contractId };
  return { ...parts, worker, journal, journalled, hooks, beforeNextClose, signOnly, decode, total };
}
