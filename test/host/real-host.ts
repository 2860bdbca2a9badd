import { readFile } from "node:fs/promises";
import {
  Account,
  Address,
  type Keypair,
  rpc,
  type SorobanDataBuilder,
  TransactionBuilder,
  xdr,
} from "@stellar/stellar-sdk";
import { buildCrate } from "../../src/sandbox/wasm/cargo.js";
import { buildPayroll } from "../../src/sandbox/wasm/payroll-wasm.js";
import { startWasmHost } from "../../src/sandbox/wasm/wasm-host.js";
import { testSandbox } from "../support/sandbox.js";

async function buildProbe(features: string[]) {
  return readFile(await buildCrate({ directory: "test/host/probe", name: "probe", kind: "contract", features }));
}

// Built while the test file loads, so that a first build counts against no test's time.
await (await startWasmHost()).close();
export const wasm = {
  payroll: await buildPayroll(),
  probe: await buildProbe([]),
  secondProbe: await buildProbe(["second"]),
};

/** A sandbox on the real host, with the SDK's RPC client. Asking after a transaction closes a ledger. */
export async function realSandbox() {
  const sb = await testSandbox({ host: await startWasmHost() });
  const node = await sb.addNode({
    async onRequest({ method }) {
      if (method === "getTransaction") await sb.closeLedger();
      return undefined;
    },
  });
  const server = new rpc.Server(node.url, { allowHttp: true });

  const draft = (source: Keypair, operation: xdr.Operation, data?: SorobanDataBuilder) => {
    const account = new Account(source.publicKey(), String(sb.sequence(source.publicKey())));
    const options = { fee: "100", networkPassphrase: sb.networkPassphrase, sorobanData: data?.build() };
    return new TransactionBuilder(account, options).addOperation(operation).setTimeout(0).build();
  };
  const land = async (source: Keypair, transaction: ReturnType<typeof draft>) => {
    transaction.sign(source);
    return sb.confirm(await sb.submit(transaction));
  };
  /** Simulates through the RPC, then sends. */
  const run = async (source: Keypair, operation: xdr.Operation, data?: SorobanDataBuilder) =>
    land(source, await server.prepareTransaction(draft(source, operation, data)));
  return { sb, url: node.url, server, draft, land, run };
}

export async function withProbe() {
  const real = await realSandbox();
  const user = real.sb.createAccount();
  return { ...real, user, id: await real.sb.deployWasm(user, wasm.probe) };
}

export function dataKey(contractId: string, key: xdr.ScVal = xdr.ScVal.scvLedgerKeyContractInstance()) {
  const contract = new Address(contractId).toScAddress();
  const durability = xdr.ContractDataDurability.persistent;
  return xdr.LedgerKey.contractData(new xdr.LedgerKeyContractData({ contract, key, durability }));
}
