// Deploys the reference payroll on a test network, from an owner that friendbot funds, and prints shell settings.
// The owner's key is thrown away, so this is for trying things out only.
// Usage: node examples/deploy-payroll.js RPC_URL PAYROLL_WASM PERIOD_SECONDS
import { readFile } from "node:fs/promises";
import { Asset, contract, hash, Keypair, Operation, rpc, TransactionBuilder } from "@stellar/stellar-sdk";

const XLM = 10_000_000n;
const [rpcUrl, wasmPath, period] = process.argv.slice(2);
if (!/^[1-9]\d*$/.test(period ?? "")) {
  console.error("Usage: node examples/deploy-payroll.js RPC_URL PAYROLL_WASM PERIOD_SECONDS");
  process.exit(2);
}
const wasm = await readFile(wasmPath);
const server = new rpc.Server(rpcUrl, { allowHttp: true });
const { passphrase: networkPassphrase } = await server.getNetwork();

const [keypair, employee] = [Keypair.random(), Keypair.random()];
const owner = keypair.publicKey();
const account = await server.requestAirdrop(owner);
await server.requestAirdrop(employee.publicKey());

const draft = new TransactionBuilder(account, { fee: "1000", networkPassphrase });
const upload = await server.prepareTransaction(
  draft.addOperation(Operation.uploadContractWasm({ wasm })).setTimeout(300).build(),
);
upload.sign(keypair);
const { status } = await server.pollTransaction((await server.sendTransaction(upload)).hash);
if (status !== "SUCCESS") throw new Error(`The upload ended as ${status}`);

const signer = contract.basicNodeSigner(keypair, networkPassphrase);
const options = { rpcUrl, allowHttp: true, networkPassphrase, publicKey: owner, wasmHash: hash(wasm), ...signer };
const { result: payroll } = await (await contract.Client.deploy({ owner }, options)).signAndSend();

const token = Asset.native().contractId(networkPassphrase);
const recipients = [{ address: employee.publicKey(), amount: XLM }];
await (await payroll.configure({ owner, token, recipients, period: BigInt(period) })).signAndSend();
await (await payroll.fund({ from: owner, amount: 1000n * XLM })).signAndSend();
const firstDue = (await payroll.next_due()).result.unwrap();

console.log(`export PAYROLL=${payroll.options.contractId} FIRST_DUE_MS=${firstDue * 1000n}`);
