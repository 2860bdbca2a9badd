import { Asset, StrKey, xdr } from "@stellar/stellar-sdk";
import { InputError } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";
import { assetContract } from "../contracts/asset.js";
import type {
  Applied,
  ApplyRequest,
  Host,
  LedgerInfo,
  SimulateRequest,
  Simulation,
  SorobanOperation,
} from "../host.js";
import { type Encodable, hex, sha256 } from "../ledger/bytes.js";
import { assetInstance, codeKey, instanceKey, saveData, wasmInstance } from "../ledger/contract-entries.js";
import { assetContractId } from "../ledger/operations/asset-events.js";
import { declaredInstructions, restoredIndexes, restoreOperation } from "../ledger/operations/soroban-resources.js";
import { isLive, keyId, type Overlay } from "../ledger/state.js";
import { address } from "../ledger/values.js";
import { Authorization } from "./authorization.js";
import type { ScriptedContract } from "./contract.js";
import { bytesUsed, eventsFee, LIMITS, nonRefundableFee, RENT_RATES, rentFee, withinLimits } from "./fees.js";
import { describeFailure, HostError } from "./host-error.js";
import { Invocation, type Scripts } from "./invocation.js";
import { specOf } from "./spec.js";
import { specModule } from "./spec-module.js";
import { footprintOf, isArchived, Storage } from "./storage.js";

/** Room in a simulated envelope for its header, its bounds and twenty signatures. */
const ENVELOPE_ALLOWANCE = 1700;

/** Runs contracts that are written in TypeScript. It is the sandbox's default host, and needs no Rust. */
export class ScriptedHost implements Host {
  readonly protocolVersion = 30;
  private readonly scripts: Scripts = { asset: specOf(assetContract), byHash: new Map() };
  private readonly modules = new Map<ScriptedContract, Buffer>();
  private deployments = 0;
  readonly maxInstructions = LIMITS.instructions;
  readonly rentRates = RENT_RATES;

  /** Puts a contract's module on the ledger, and returns its hash. */
  install(contract: ScriptedContract, state: Overlay, ledger: LedgerInfo): Uint8Array {
    const spec = specOf(contract);
    const code = getOrAdd(this.modules, contract, () => specModule(spec.spec.entries, this.modules.size));
    const hash = sha256(code);
    this.scripts.byHash.set(hex(hash), spec);
    const storage = new Storage(state, ledger);
    const entry = new xdr.ContractCodeEntry({ ext: xdr.ContractCodeEntryExt.v0(), hash, code });
    storage.put(codeKey(hash), xdr.LedgerEntryData.contractCode(entry));
    state.write(storage.changes);
    return hash;
  }

  /** Creates an instance and runs its constructor, which needs no authorization here. */
  deploy(contract: ScriptedContract, args: unknown[], state: Overlay, ledger: LedgerInfo): string {
    const contractId = StrKey.encodeContract(sha256(ledger.networkPassphrase, `contract ${this.deployments++}`));
    const instance = wasmInstance(this.install(contract, state, ledger));
    const storage = new Storage(state, ledger);
    saveData(storage, instanceKey(contractId), instance);
    try {
      if (args.length > 0 || specOf(contract).function("__constructor")) {
        new Invocation(this.scripts, storage, { require() {} }).callNative(contractId, "__constructor", args);
      }
    } catch (cause) {
      const { name, message } = describeFailure(cause);
      throw new InputError("constructor_failed", `The constructor failed with ${name}: ${message}`, { cause });
    }
    state.write(storage.changes);
    return contractId;
  }

  async simulate(request: SimulateRequest): Promise<Simulation> {
    const { operation, state, ledger } = request;
    const storage = new Storage(state, ledger);
    const auth = new Authorization(storage, request);
    const invocation = new Invocation(this.scripts, storage, auth);
    const { diagnostics } = invocation;
    const declared = request.sorobanData?.resources.footprint;
    try {
      const returnValue = run(operation, invocation, declared);
      if (invocation.instructions > LIMITS.instructions)
        throw new HostError("Budget", "ExceededLimit", "out of instructions");
      const sorobanData = estimate(request, invocation, auth, returnValue);
      const restore = operation.type === "extendFootprintTtl" ? await this.restoration(request, declared) : undefined;
      return { ok: true, sorobanData, returnValue, auth: auth.entries, diagnostics, changes: storage.changes, restore };
    } catch (thrown) {
      const { name, message } = describeFailure(thrown);
      const log =
        invocation.log.length > 0 ? invocation.log.toReversed() : [`topics:[error, ${name}], data:"${message}"`];
      const lines = log.map((line, index) => `   ${index}: [Diagnostic Event] ${line}\n`);
      const error = `HostError: ${name}\n\nEvent log (newest first):\n${lines.join("")}`;
      return { ok: false, error, diagnostics, footprint: footprintOf(storage) };
    }
  }

  async apply({ operation, state, ledger, source, sorobanData }: ApplyRequest): Promise<Applied> {
    const { footprint, ...declared } = sorobanData.resources;
    const isCall = operation.type === "invokeHostFunction";
    if (isCall) {
      const marked = restoredIndexes(sorobanData);
      const unmarked = [...footprint.readOnly, ...footprint.readWrite.filter((_, index) => !marked.includes(index))];
      if (unmarked.some((key) => isArchived(key, state.get(key), ledger.sequence))) {
        return { code: "entryArchived", diagnostics: [] };
      }
    }
    const storage = new Storage(state, ledger, isCall ? footprint : undefined);
    const auth = new Authorization(storage, { source, authMode: "enforce", operation });
    const invocation = new Invocation(this.scripts, storage, auth);
    const { events, diagnostics } = invocation;
    let returnValue: xdr.ScVal | undefined;
    let eventBytes: number;
    try {
      returnValue = run(operation, invocation, footprint);
      eventBytes = encodedSize([...events, returnValue]);
    } catch {
      return { code: "trapped", diagnostics };
    }
    const used = { ...bytesUsed(storage), instructions: invocation.instructions };
    const isOver = (["instructions", "diskReadBytes", "writeBytes"] as const).some(
      (name) => used[name] > declared[name],
    );
    if (isOver || eventBytes > LIMITS.eventBytes) return { code: "resourceLimitExceeded", diagnostics };
    const rent = BigInt(rentFee(storage));
    const refundableFee = rent + BigInt(eventsFee(eventBytes));
    const { changes } = storage;
    return { code: "success", returnValue, changes, events, diagnostics, refundableFee, rentFee: rent };
  }

  async nonRefundableFee(data: xdr.SorobanTransactionData, size: number): Promise<bigint | undefined> {
    return withinLimits(data.resources, size) ? BigInt(nonRefundableFee(data, size)) : undefined;
  }

  async close(): Promise<void> {}

  private async restoration(request: SimulateRequest, footprint: xdr.LedgerFootprint | undefined) {
    const archived = footprint?.readOnly.filter((key) =>
      isArchived(key, request.state.get(key), request.ledger.sequence),
    );
    if (!archived?.length) return undefined;
    const simulation = await this.simulate({ ...request, ...restoreOperation(archived) });
    return simulation.ok ? simulation.sorobanData : undefined;
  }
}

function run(operation: SorobanOperation, invocation: Invocation, footprint?: xdr.LedgerFootprint) {
  const { storage } = invocation;
  const { before, ledger } = storage;
  if (operation.type === "invokeHostFunction") return runHostFunction(operation.value.hostFunction, invocation);
  if (operation.type === "restoreFootprint") {
    // Reading an archived entry restores it.
    for (const key of footprint?.readWrite ?? [])
      if (isArchived(key, before.get(key), ledger.sequence)) storage.get(key);
    return undefined;
  }
  for (const key of footprint?.readOnly ?? []) {
    const stored = before.get(key);
    if (stored && isLive(stored, ledger.sequence))
      storage.extend(key, operation.value.extendTo, operation.value.extendTo);
  }
  return undefined;
}

function runHostFunction(fn: xdr.HostFunction, invocation: Invocation): xdr.ScVal {
  if (fn.type === "hostFunctionTypeInvokeContract") {
    if (fn.value.functionName.toString().startsWith("__")) {
      throw new HostError("Context", "InvalidAction", "can't invoke a reserved function directly");
    }
    return invocation.call(fn.value);
  }
  const preimage = fn.type === "hostFunctionTypeUploadContractWasm" ? undefined : fn.value.contractIdPreimage;
  if (preimage?.type !== "contractIdPreimageFromAsset") {
    throw new HostError(
      "WasmVm",
      "InvalidAction",
      "the scripted host runs no Wasm: start the sandbox with --host wasm",
    );
  }
  const { storage } = invocation;
  const asset = Asset.fromOperation(preimage.fromAsset);
  const contractId = assetContractId(asset, storage.ledger.networkPassphrase);
  if (storage.get(instanceKey(contractId))) throw new HostError("Storage", "ExistingValue", "contract already exists");
  saveData(storage, instanceKey(contractId), assetInstance(asset));
  return address(contractId);
}

const encodedSize = (parts: (Encodable | undefined)[]): number =>
  parts.reduce((sum, part) => sum + (part?.toXdr().length ?? 0), 0);

/** With stellar-rpc's margins: some on instructions and on the refundable fee, none on bytes or the footprint. */
function estimate(request: SimulateRequest, invocation: Invocation, auth: Authorization, returnValue?: xdr.ScVal) {
  const { storage, events, instructions: counted } = invocation;
  const isCall = request.operation.type === "invokeHostFunction";
  const footprint = (!isCall && request.sorobanData?.resources.footprint) || footprintOf(storage);
  const padded = declaredInstructions(counted, request.instructionLeeway);
  const instructions = isCall ? Math.min(padded, LIMITS.instructions) : 0;
  const resources = new xdr.SorobanResources({ footprint, instructions, ...bytesUsed(storage) });
  const restored = footprint.readWrite.flatMap((key, index) =>
    storage.accesses.get(keyId(key))?.restored ? [index] : [],
  );
  const ext =
    isCall && restored.length > 0
      ? xdr.SorobanTransactionDataExt.resourceExt(new xdr.SorobanResourcesExtV0({ archivedSorobanEntries: restored }))
      : xdr.SorobanTransactionDataExt.v0();
  const refundable = Math.ceil((rentFee(storage) + eventsFee(encodedSize([...events, returnValue]))) * 1.15);
  const envelopeSize = ENVELOPE_ALLOWANCE + encodedSize([request.operation, ...auth.entries, resources]);
  const fee = nonRefundableFee({ resources, ext }, envelopeSize) + refundable;
  return new xdr.SorobanTransactionData({ ext, resources, resourceFee: BigInt(fee) });
}
