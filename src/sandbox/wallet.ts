import { createPrivateKey, type KeyObject, sign } from "node:crypto";
import { contract, type Keypair, type Memo, nativeToScVal, SorobanDataBuilder, xdr } from "@stellar/stellar-sdk";
import { InputError, SiderealError } from "../base/errors.js";
import { getOrAdd } from "../base/get-or-add.js";
import { assetContract } from "./contracts/asset.js";
import type { StateView } from "./host.js";
import { loadAccount } from "./ledger/accounts.js";
import type { Chain } from "./ledger/chain.js";
import { contractKeys } from "./ledger/contract-entries.js";
import { hashEnvelope, readEnvelope } from "./ledger/envelope.js";
import { resultCodes } from "./ledger/results.js";
import { Spec, scAddress } from "./ledger/values.js";
import { specOf } from "./scripted/spec.js";

export interface SendOptions {
  memo?: Memo;
  /** The bid for each operation, in stroops. Default: the least that lands. */
  fee?: number;
  /** Wrap the transaction in a fee bump that this account pays. */
  feeBump?: Keypair;
  /** Sign with these as well as the source. */
  signers?: Keypair[];
}

export interface InvokeOptions extends SendOptions {
  /** Send the call even if its simulation fails, so that it fails in a ledger. */
  force?: boolean;
}

const privateKeys = new WeakMap<Keypair, KeyObject>();

function privateKeyOf(keypair: Keypair): KeyObject {
  const [d, x] = [keypair.rawSecretKey(), keypair.rawPublicKey()].map((raw) => Buffer.from(raw).toString("base64url"));
  return createPrivateKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", d, x } });
}

function signatureOf(keypair: Keypair, hash: string): xdr.DecoratedSignature {
  const signature = sign(null, Buffer.from(hash, "hex"), getOrAdd(privateKeys, keypair, privateKeyOf));
  return new xdr.DecoratedSignature({ hint: keypair.rawPublicKey().slice(-4), signature });
}

const specs = new WeakMap<xdr.LedgerEntry, Spec>();

function specOnChain(state: StateView, contractId: string): Spec {
  const [instance, code] = contractKeys(state, contractId).map((key) => state.get(key)?.entry);
  if (!instance) throw new InputError("no_such_contract", `The sandbox has no contract ${contractId}`);
  if (code?.data.type !== "contractCode") return specOf(assetContract).spec;
  const wasm = code.data.contractCode.code;
  return getOrAdd(specs, code, () => new Spec(contract.Spec.fromWasm(wasm).entries));
}

/** Enough for a call that is known to fail to get as far as its failure. */
function generousData(footprint?: xdr.LedgerFootprint): xdr.SorobanTransactionData {
  const builder = new SorobanDataBuilder().setFootprint(footprint?.readOnly, footprint?.readWrite);
  return builder.setResources(20_000_000, 10_000, 10_000).setResourceFee(1_000_000).build();
}

/** Builds, signs and queues real transactions. */
export class Wallet {
  constructor(private readonly chain: Chain) {}

  /** Encodes the arguments by the contract's spec, where that declares the function. */
  contractCall(contractId: string, functionName: string, values: unknown[]): xdr.HostFunction {
    const isEncoded = values.every((value) => xdr.ScVal.is(value));
    const spec = isEncoded ? undefined : specOnChain(this.chain.state, contractId);
    const inputs = spec?.funcs().find((fn) => fn.name.toString() === functionName)?.inputs;
    const args = values.map((value, index) => {
      const type = inputs?.[index]?.type;
      if (xdr.ScVal.is(value)) return value;
      return spec && type ? spec.nativeToScVal(value, type) : nativeToScVal(value);
    });
    const call = new xdr.InvokeContractArgs({ contractAddress: scAddress(contractId), functionName, args });
    return xdr.HostFunction.hostFunctionTypeInvokeContract(call);
  }

  async simulate(source: string, hostFunction: xdr.HostFunction, force = false) {
    const simulation = await this.chain.simulate({ source, operation: invocation(hostFunction, []) });
    if (simulation.ok) return simulation;
    if (!force) throw new SiderealError("simulation_failed", simulation.error);
    return { auth: [], sorobanData: generousData(simulation.footprint), returnValue: undefined };
  }

  async invoke(source: Keypair, hostFunction: xdr.HostFunction, options: InvokeOptions = {}): Promise<string> {
    const { auth, sorobanData } = await this.simulate(source.publicKey(), hostFunction, options.force);
    const operation = new xdr.Operation({ sourceAccount: null, body: invocation(hostFunction, auth) });
    return this.send(source, [operation], options, sorobanData);
  }

  send(source: Keypair, operations: xdr.Operation[], options: SendOptions = {}, data?: xdr.SorobanTransactionData) {
    const { passphrase } = this.chain;
    const { memo, feeBump, signers = [] } = options;
    const rate = options.fee ?? this.chain.feeRate;
    const tx = new xdr.Transaction({
      sourceAccount: source.xdrMuxedAccount(),
      fee: rate * operations.length + Number(data?.resourceFee ?? 0),
      seqNum: (loadAccount(this.chain.state, source.publicKey())?.seqNum ?? 0n) + 1n,
      cond: xdr.Preconditions.precondNone(),
      memo: memo?.toXdrObject() ?? xdr.Memo.memoNone(),
      operations,
      ext: data ? xdr.TransactionExt.sorobanData(data) : xdr.TransactionExt.v0(),
    });
    const inner = new xdr.TransactionV1Envelope({ tx, signatures: [] });
    const envelope = xdr.TransactionEnvelope.envelopeTypeTx(inner);
    const hash = hashEnvelope(envelope, passphrase);
    inner.signatures.push(...[source, ...signers].map((signer) => signatureOf(signer, hash)));
    if (!feeBump) return this.submit(envelope);

    const bump = new xdr.FeeBumpTransaction({
      feeSource: feeBump.xdrMuxedAccount(),
      fee: BigInt(tx.fee + rate),
      innerTx: xdr.FeeBumpTransactionInnerTx.envelopeTypeTx(inner),
      ext: xdr.FeeBumpTransactionExt.v0(),
    });
    const outer = xdr.TransactionEnvelope.envelopeTypeTxFeeBump(
      new xdr.FeeBumpTransactionEnvelope({ tx: bump, signatures: [] }),
    );
    outer.feeBump.signatures.push(signatureOf(feeBump, hashEnvelope(outer, passphrase)));
    return this.submit(outer);
  }

  async submit(envelope: xdr.TransactionEnvelope): Promise<string> {
    const tx = readEnvelope(envelope, this.chain.passphrase);
    const admission = await this.chain.submit(tx);
    if (admission.status === "PENDING") return tx.hash;
    const reason = admission.status === "ERROR" ? resultCodes(admission.result).join(", ") : admission.status;
    const hint = this.chain.queue.holds(tx.source)
      ? "An account can queue one transaction: close a ledger first."
      : undefined;
    throw new SiderealError("transaction_refused", `The sandbox refused a transaction from ${tx.source}: ${reason}`, {
      hint,
    });
  }
}

const invocation = (hostFunction: xdr.HostFunction, auth: xdr.SorobanAuthorizationEntry[]) =>
  xdr.OperationBody.invokeHostFunction(new xdr.InvokeHostFunctionOp({ hostFunction, auth }));
