import type { Keypair, Transaction } from "@stellar/stellar-sdk";
import { Account, Asset, Contract, Operation, rpc, TransactionBuilder, xdr } from "@stellar/stellar-sdk";
import type { Sandbox, SandboxNode, SandboxOptions } from "../../src/sandbox/index.js";
import { testSandbox } from "./sandbox.js";

/** A JSON-RPC answer, as it is on the wire. */
export async function ask(node: SandboxNode, method: string, params?: unknown) {
  return JSON.parse((await node.handle(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }))).body);
}

type BuildOptions = Partial<ConstructorParameters<typeof TransactionBuilder>[1]> & {
  skip?: bigint;
  signers?: Keypair[];
};

/** A transaction that the SDK builds and signs, at the source's next sequence plus `skip`. */
export function build(sandbox: Sandbox, source: Keypair, operations: xdr.Operation[], options: BuildOptions = {}) {
  const { skip = 0n, signers = [source], ...rest } = options;
  const account = new Account(source.publicKey(), String(sandbox.sequence(source.publicKey()) + skip));
  const defaults = { fee: "100", networkPassphrase: sandbox.networkPassphrase, timebounds: { minTime: 0, maxTime: 0 } };
  const builder = new TransactionBuilder(account, { ...defaults, ...rest });
  for (const operation of operations) builder.addOperation(operation);
  const transaction = builder.build();
  transaction.sign(...signers);
  return transaction;
}

/** A sandbox with two accounts, seen through the official SDK. */
export async function sandboxWithClient(options?: SandboxOptions) {
  const sandbox = await testSandbox(options);
  const server = new rpc.Server(sandbox.url, { allowHttp: true });
  const [alice, bob] = [sandbox.createAccount(), sandbox.createAccount()];
  return {
    sandbox,
    server,
    alice,
    bob,
    payment: (amount = "1", source?: string) =>
      Operation.payment({ destination: bob.publicKey(), asset: Asset.native(), amount, source }),
    /** The status, or for an error the result code. */
    send: async (transaction: Parameters<typeof server.sendTransaction>[0]) => {
      const { status, errorResult } = await server.sendTransaction(transaction);
      return errorResult?.result.type ?? status;
    },
    /** A call by Alice, unsigned and not yet simulated. */
    call: (contractId: string, name: string, ...args: xdr.ScVal[]) =>
      build(sandbox, alice, [new Contract(contractId).call(name, ...args)], { signers: [] }),
    /** Signs as Alice, and gives the result codes from the ledger. */
    land: async (transaction: Transaction) => {
      transaction.sign(alice);
      return sandbox.confirm(await sandbox.submit(transaction));
    },
  };
}
