import { randomBytes } from "node:crypto";
import {
  Asset,
  decodeAddressToMuxedAccount,
  type FeeBumpTransaction,
  Keypair,
  Operation,
  StrKey,
  type Transaction,
  xdr,
} from "@stellar/stellar-sdk";
import { InputError, SiderealError } from "../base/errors.js";
import type { StoredEntry } from "./host.js";
import { loadAccount } from "./ledger/accounts.js";
import { hex, sha256 } from "./ledger/bytes.js";
import type { Chain, CloseOptions, Conditions } from "./ledger/chain.js";
import { loadBalance } from "./ledger/contract-entries.js";
import type { LedgerSummary } from "./ledger/history.js";
import { sorobanMetaOf, succeeded } from "./ledger/read-meta.js";
import { resultCodes } from "./ledger/results.js";
import { LEDGER_SECONDS } from "./ledger/settings/settings.js";
import { scAddress, toNative, vec } from "./ledger/values.js";
import type { NodeFaults } from "./rpc/faults.js";
import { SandboxNode } from "./rpc/node.js";
import type { ScriptedContract } from "./scripted/contract.js";
import { ScriptedHost } from "./scripted/scripted-host.js";
import { archive, deployAsset, fund } from "./set-up.js";
import { type InvokeOptions, type SendOptions, Wallet } from "./wallet.js";

const STARTING_LUMENS = 10_000n;
const STARTING_STROOPS = STARTING_LUMENS * 10_000_000n;
const NOBODY = StrKey.encodeEd25519PublicKey(new Uint8Array(32));

/** A transaction that is in a ledger. */
export interface Receipt {
  hash: string;
  ledger: number;
  status: "SUCCESS" | "FAILED";
  /** The result codes of the transaction and of its operations, outermost first. */
  codes: string[];
  /** Stroops, after any refund. */
  fee: bigint;
  returnValue?: xdr.ScVal;
}

const summary = ({ sequence, closeTime, hash }: LedgerSummary): LedgerSummary => ({ sequence, closeTime, hash });

/** A running sandbox. `startSandbox` makes one. */
export class Sandbox {
  /** The first endpoint. */
  readonly node: SandboxNode;
  readonly networkPassphrase: string;
  readonly conditions: Conditions;
  private readonly nodes: SandboxNode[] = [];
  private readonly wallet: Wallet;
  private readonly spareAccounts: { keypair: Keypair; isBuilding: boolean }[] = [];
  private timer?: NodeJS.Timeout;
  private stopping?: Promise<void>;

  constructor(private readonly chain: Chain) {
    this.networkPassphrase = chain.passphrase;
    this.conditions = chain.conditions;
    this.wallet = new Wallet(chain);
    this.node = this.createNode({});
  }

  get url(): string {
    return this.node.url;
  }

  get latest(): LedgerSummary {
    return summary(this.chain.tip);
  }

  /** Starts another endpoint on the same chain, with faults of its own. */
  async addNode({ port = 0, ...faults }: NodeFaults & { port?: number } = {}): Promise<SandboxNode> {
    const node = this.createNode(faults);
    await node.listen(port);
    return node;
  }

  /** Closes a ledger with whatever is queued, `seconds` of chain time after the last. */
  closeLedger(options?: CloseOptions): Promise<LedgerSummary> {
    return this.closeLedgers(1, options);
  }

  async closeLedgers(
    count: number,
    { seconds = LEDGER_SECONDS, emptyTxSet = false }: CloseOptions = {},
  ): Promise<LedgerSummary> {
    if (!Number.isSafeInteger(count) || count < 0) throw new InputError("bad_count", `Cannot close ${count} ledgers`);
    if (!Number.isSafeInteger(seconds) || seconds < 0) {
      throw new InputError(
        "bad_seconds",
        `A ledger must close a whole number of seconds after the last, not ${seconds}`,
      );
    }
    if (this.stopping) throw new SiderealError("sandbox_stopped", "The sandbox has stopped");
    await this.chain.close(count, { seconds, emptyTxSet });
    return this.latest;
  }

  /** Closes a ledger every `ms` milliseconds from now on; without `ms`, only on demand. A failure stops the timer. */
  closeEvery(ms?: number, onError?: (error: unknown) => void): void {
    clearInterval(this.timer);
    this.timer = undefined;
    if (ms === undefined) return;
    let isClosing = false;
    this.timer = setInterval(() => {
      if (isClosing) return;
      isClosing = true;
      this.closeLedger().then(
        () => (isClosing = false),
        (error: unknown) => {
          this.closeEvery(undefined);
          if (!onError) throw error;
          onError(error);
        },
      );
    }, ms);
  }

  /** Calls the listener after each ledger closes, until the returned function is called. */
  onLedger(listener: (ledger: LedgerSummary) => void): () => void {
    const notify = (ledger: LedgerSummary) => listener(summary(ledger));
    this.chain.listeners.add(notify);
    return () => void this.chain.listeners.delete(notify);
  }

  /** Stops the timer, every node and the host. */
  stop(): Promise<void> {
    this.closeEvery(undefined);
    this.stopping ??= Promise.all(this.nodes.map((node) => node.stop())).then(() =>
      this.chain.inTurn(() => this.chain.host.close()),
    );
    return this.stopping;
  }

  /** A new account, by default with 10,000 lumens. Like `fund`, `deploy` and `archive`, it leaves no transaction. */
  createAccount(stroops = STARTING_STROOPS): Keypair {
    const keypair = Keypair.random();
    this.fund(keypair.publicKey(), stroops);
    return keypair;
  }

  /** Adds to an account's or a contract's balance, creating the account or the trustline if need be. */
  fund(address: string, stroops = STARTING_STROOPS, asset = Asset.native()): void {
    fund(this.chain, address, stroops, asset);
  }

  /** Deploys a scripted contract, and returns its id. `args` go to its constructor. */
  deploy(contract: ScriptedContract, { args = [] }: { args?: unknown[] } = {}): string {
    return this.chain.setUp((state) => this.scriptedHost.deploy(contract, args, state, this.chain.info()));
  }

  /** Deploys an asset's contract unless it is there, and returns its id. */
  deployAsset(asset = Asset.native()): string {
    return deployAsset(this.chain, asset);
  }

  /** Lets a contract's instance and code expire now. */
  archive(contractId: string): void {
    archive(this.chain, contractId);
  }

  /** Stroops held by an account or a contract; 0 if there is no such account or trustline. */
  balance(address: string, asset = Asset.native()): bigint {
    return loadBalance(this.chain.state, address, asset, this.networkPassphrase) ?? 0n;
  }

  /** An account's sequence number. */
  sequence(address: string): bigint {
    const account = loadAccount(this.chain.state, address);
    if (!account) throw new InputError("no_such_account", `The sandbox has no account ${address}`);
    return account.seqNum;
  }

  entry(key: xdr.LedgerKey): StoredEntry | undefined {
    return this.chain.state.get(key);
  }

  /** The bytes of a ledger's LedgerCloseMeta. */
  ledgerXdr(sequence: number): Buffer {
    return Buffer.from(this.chain.history.at(sequence).bytes);
  }

  /** Looks a transaction up by its outer or inner hash. */
  transaction(hash: string): Receipt | undefined {
    const { history } = this.chain;
    const place = history.place(hash);
    const processed = place && history.at(place.sequence).meta.value.txProcessing[place.index];
    if (!place || !processed) return undefined;
    const { result, transactionHash } = processed.result;
    return {
      hash: hex(transactionHash.value),
      ledger: place.sequence,
      status: succeeded(processed) ? "SUCCESS" : "FAILED",
      codes: resultCodes(result),
      fee: result.feeCharged,
      returnValue: sorobanMetaOf(processed)?.returnValue ?? undefined,
    };
  }

  /** Queues a signed transaction for the next ledger and returns its hash. Throws if it is refused. */
  submit(transaction: Transaction | FeeBumpTransaction): Promise<string> {
    return this.wallet.submit(transaction.toEnvelope());
  }

  /** Builds, signs and queues a transaction of classic operations. */
  async send(source: Keypair, operations: xdr.Operation[], options?: SendOptions): Promise<string> {
    return this.wallet.send(source, operations, options);
  }

  /** Queues a payment to a G or M address. */
  async pay(
    from: Keypair,
    to: string,
    stroops: bigint,
    options: SendOptions & { asset?: Asset } = {},
  ): Promise<string> {
    const asset = (options.asset ?? Asset.native()).toXdrObject();
    const payment = new xdr.PaymentOp({ destination: decodeAddressToMuxedAccount(to), asset, amount: stroops });
    const operation = new xdr.Operation({ sourceAccount: null, body: xdr.OperationBody.payment(payment) });
    return this.send(from, [operation], options);
  }

  /** Simulates and queues a contract call. Arguments are encoded by the contract's spec; an ScVal passes through. */
  async invoke(source: Keypair, contractId: string, name: string, args: unknown[] = [], options?: InvokeOptions) {
    return this.wallet.invoke(source, this.wallet.contractCall(contractId, name, args), options);
  }

  /** Queues a call that makes a scripted contract emit any event. Without `from`, many fit in one ledger. */
  emit(contractId: string, topics: xdr.ScVal[], data: xdr.ScVal, { from }: { from?: Keypair } = {}): Promise<string> {
    const send = (source: Keypair) => this.invoke(source, contractId, "sandbox_emit", [vec(...topics), data]);
    return from ? send(from) : this.withSpareAccount(send);
  }

  /** Queues a call that replaces a scripted contract's code and spec, and emits `executable_update`. */
  async upgrade(contractId: string, contract: ScriptedContract): Promise<string> {
    const hash = this.chain.setUp((state) => this.scriptedHost.install(contract, state, this.chain.info()));
    return this.withSpareAccount((source) =>
      this.invoke(source, contractId, "sandbox_upgrade", [xdr.ScVal.scvBytes(hash)]),
    );
  }

  /** Closes ledgers, timer or not, until a queued transaction is in one. Throws if it is dropped. */
  async confirm(hash: string): Promise<Receipt> {
    for (;;) {
      const isQueued = await this.chain.inTurn(async () => this.chain.queue.has(hash));
      const receipt = this.transaction(hash);
      if (receipt) return receipt;
      if (!isQueued)
        throw new SiderealError("transaction_dropped", `Transaction ${hash} is neither queued nor in a ledger`);
      await this.closeLedger();
    }
  }

  /** Invokes and confirms, and returns the result as a JavaScript value. Throws unless the call succeeds. */
  async call(source: Keypair, contractId: string, name: string, args: unknown[] = [], options?: SendOptions) {
    return this.run(source, this.wallet.contractCall(contractId, name, args), options);
  }

  /** Simulates a call, and returns the result as a JavaScript value. Throws with the host's error. */
  async view(contractId: string, name: string, args: unknown[] = []): Promise<unknown> {
    const { returnValue } = await this.wallet.simulate(NOBODY, this.wallet.contractCall(contractId, name, args));
    return returnValue && toNative(returnValue);
  }

  /** Uploads and deploys a module in two ledgers, and returns the contract's id. Needs the Wasm host. */
  async deployWasm(deployer: Keypair, wasm: Uint8Array, constructorArgs: xdr.ScVal[] = []): Promise<string> {
    await this.run(deployer, xdr.HostFunction.hostFunctionTypeUploadContractWasm(wasm));
    const origin = new xdr.ContractIdPreimageFromAddress({
      address: scAddress(deployer.publicKey()),
      salt: randomBytes(32),
    });
    const create = new xdr.CreateContractArgsV2({
      contractIdPreimage: xdr.ContractIdPreimage.contractIdPreimageFromAddress(origin),
      executable: xdr.ContractExecutable.contractExecutableWasm(sha256(wasm)),
      constructorArgs,
    });
    return String(await this.run(deployer, xdr.HostFunction.hostFunctionTypeCreateContractV2(create)));
  }

  private async run(source: Keypair, hostFunction: xdr.HostFunction, options?: SendOptions): Promise<unknown> {
    const hash = await this.wallet.invoke(source, hostFunction, options);
    const { status, codes, returnValue } = await this.confirm(hash);
    if (status === "FAILED")
      throw new SiderealError("transaction_failed", `Transaction ${hash} failed: ${codes.join(", ")}`);
    return returnValue && toNative(returnValue);
  }

  private get scriptedHost(): ScriptedHost {
    if (this.chain.host instanceof ScriptedHost) return this.chain.host;
    throw new InputError("wrong_host", "Scripted contracts need the scripted host", {
      hint: "Use deployWasm instead.",
    });
  }

  private createNode(faults: NodeFaults): SandboxNode {
    const node = new SandboxNode(this.chain, faults, (address) => this.giveLumens(address));
    this.nodes.push(node);
    return node;
  }

  private async giveLumens(to: string): Promise<Receipt> {
    const giver = this.createAccount(2n * STARTING_STROOPS);
    const hash = StrKey.isValidContract(to)
      ? await this.invoke(giver, this.deployAsset(), "transfer", [giver.publicKey(), to, STARTING_STROOPS])
      : await this.send(giver, [Operation.createAccount({ destination: to, startingBalance: `${STARTING_LUMENS}` })]);
    return this.confirm(hash);
  }

  private async withSpareAccount(send: (source: Keypair) => Promise<string>): Promise<string> {
    const { queue } = this.chain;
    // In turn, because an account leaves the queue before the ledger that moves its sequence has closed.
    const spare = await this.chain.inTurn(async () => {
      const idle = this.spareAccounts.find((each) => !each.isBuilding && !queue.holds(each.keypair.publicKey()));
      const chosen = idle ?? { keypair: this.createAccount(), isBuilding: false };
      if (!idle) this.spareAccounts.push(chosen);
      return Object.assign(chosen, { isBuilding: true });
    });
    return send(spare.keypair).finally(() => (spare.isBuilding = false));
  }
}
