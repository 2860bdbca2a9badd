import { StrKey, xdr } from "@stellar/stellar-sdk";
import { hex } from "../ledger/bytes.js";
import {
  codeKey,
  contractKeys,
  type DataKey,
  dataKey,
  instanceKey,
  loadData,
  loadInstance,
  saveData,
  wasmInstance,
} from "../ledger/contract-entries.js";
import { contractEvent, scAddress, strKeyOf, symbol, vec } from "../ledger/values.js";
import type { AuthFrame, Authorization } from "./authorization.js";
import { type ContractEnv, ContractError, type ContractFunction } from "./contract.js";
import { describeFailure, HostError } from "./host-error.js";
import { own, type ScriptSpec } from "./spec.js";
import type { Storage } from "./storage.js";
import { fromStored, toStored } from "./stored-value.js";

const CALL_INSTRUCTIONS = 400_000;

export interface Scripts {
  asset: ScriptSpec;
  /** By the hex hash of their modules. */
  byHash: Map<string, ScriptSpec>;
}

/** Every scripted contract has these, outside its spec, so that tests can put anything on the chain. */
const TEST_FUNCTIONS: Record<string, ContractFunction> = {
  sandbox_emit: {
    inputs: { topics: { vec: "val" }, data: "val" },
    run: (frame: Frame, topics: xdr.ScVal[], data: xdr.ScVal) => frame.emit(topics, data),
  },
  sandbox_upgrade: { inputs: { hash: { bytesN: 32 } }, run: (frame: Frame, hash: Uint8Array) => frame.upgrade(hash) },
};

/** As the real host records arguments: none as void, one as itself, and several as a vec. */
function diagnosticData(args: xdr.ScVal[]): xdr.ScVal {
  return args.length > 1 ? vec(...args) : (args[0] ?? xdr.ScVal.scvVoid());
}

/** One top-level call, and everything that it calls. */
export class Invocation {
  readonly events: xdr.ContractEvent[] = [];
  readonly diagnostics: xdr.DiagnosticEvent[] = [];
  /** The diagnostics as text, oldest first. */
  readonly log: string[] = [];
  instructions = 0;
  private lastThrown: unknown;

  constructor(
    private readonly scripts: Scripts,
    readonly storage: Storage,
    readonly auth: Pick<Authorization, "require">,
  ) {}

  specOf(contractId: string): ScriptSpec {
    const executable = loadInstance(this.storage, contractId)?.executable;
    if (executable?.type === "contractExecutableStellarAsset") return this.scripts.asset;
    const hash = executable?.type === "contractExecutableWasm" ? executable.wasmHash : undefined;
    const spec = hash && this.storage.get(codeKey(hash)) && this.scripts.byHash.get(hex(hash.value));
    if (!spec) throw new HostError("Storage", "MissingValue", "trying to get non-existing value for contract instance");
    return spec;
  }

  /** Calls with JavaScript values. */
  callNative(contractId: string, name: string, values: unknown[], parent?: Frame): unknown {
    const spec = this.specOf(contractId);
    const fn = spec.function(name);
    const types = Object.values(fn?.inputs ?? {});
    const args = values.map((value, index) => spec.encode(value, types[index] ?? "val"));
    const call = new xdr.InvokeContractArgs({ contractAddress: scAddress(contractId), functionName: name, args });
    return spec.decode(this.call(call, parent), fn?.output ?? "void");
  }

  call(call: xdr.InvokeContractArgs, parent?: Frame): xdr.ScVal {
    const contractId = strKeyOf(call.contractAddress);
    if (!contractId.startsWith("C")) throw new HostError("Context", "InvalidInput", "not a contract address");
    const name = call.functionName.toString();
    const callee = xdr.ScVal.scvBytes(StrKey.decodeContract(contractId));
    const topics = [symbol("fn_call"), callee, xdr.ScVal.scvSymbol(call.functionName)];
    this.instructions += CALL_INSTRUCTIONS;
    this.log.push(`topics:[fn_call, ${contractId}, ${name}]`);
    this.diagnose(parent?.address, topics, diagnosticData(call.args));
    // The real host opens the callee's frame after `fn_call`, so only the caller's failure marks that event as failed.
    const [eventCount, diagnosticCount] = [this.events.length, parent ? this.diagnostics.length : 0];
    try {
      const result = this.storage.atomically(() =>
        this.run(new Frame(this, this.specOf(contractId), contractId, call, parent)),
      );
      this.diagnose(contractId, [symbol("fn_return"), symbol(name)], result);
      return result;
    } catch (thrown) {
      const { name: failure, error } = describeFailure(thrown);
      const message = this.messageFor(thrown, contractId);
      const errorTopics = [symbol("error"), xdr.ScVal.scvError(error)];
      this.log.push(`contract:${contractId}, topics:[error, ${failure}], data:${JSON.stringify(message)}`);
      this.diagnose(contractId, errorTopics, xdr.ScVal.scvString(message));
      this.events.length = eventCount;
      for (const { event } of this.diagnostics.splice(diagnosticCount)) {
        this.diagnostics.push(new xdr.DiagnosticEvent({ inSuccessfulContractCall: false, event }));
      }
      if (parent) {
        const about = vec(xdr.ScVal.scvString("contract call failed"), symbol(name), vec(...call.args));
        this.diagnose(parent.address, errorTopics, about);
      } else {
        const event = contractEvent(
          undefined,
          [symbol("host_fn_failed"), xdr.ScVal.scvError(error)],
          xdr.ScVal.scvVoid(),
          xdr.ContractEventType.diagnostic,
        );
        this.diagnostics.push(new xdr.DiagnosticEvent({ inSuccessfulContractCall: false, event }));
      }
      this.lastThrown = thrown;
      throw thrown;
    }
  }

  /** The real host's messages tell an error that is handed on from one that is raised, and an asset's from a Wasm's. */
  private messageFor(thrown: unknown, contractId: string): string {
    if (thrown === this.lastThrown) return "escalating error to VM trap from failed host function call: call";
    const isOfAsset = thrown instanceof ContractError && this.specOf(contractId) === this.scripts.asset;
    return isOfAsset ? "the asset contract refused" : describeFailure(thrown).message;
  }

  emit(event: xdr.ContractEvent): void {
    this.events.push(event);
    this.diagnostics.push(new xdr.DiagnosticEvent({ inSuccessfulContractCall: true, event }));
  }

  private diagnose(contractId: string | undefined, topics: xdr.ScVal[], data: xdr.ScVal): void {
    const event = contractEvent(contractId, topics, data, xdr.ContractEventType.diagnostic);
    this.diagnostics.push(new xdr.DiagnosticEvent({ inSuccessfulContractCall: true, event }));
  }

  private run(frame: Frame): xdr.ScVal {
    const { spec, invoked: call } = frame;
    for (let above = frame.parent; above; above = above.parent) {
      if (above.address === frame.address)
        throw new HostError("Context", "InvalidAction", "Contract re-entry is not allowed");
    }
    const name = call.functionName.toString();
    const fn = spec.function(name) ?? own(TEST_FUNCTIONS, name);
    if (!fn) throw new HostError("WasmVm", "MissingValue", "trying to invoke non-existent contract function");
    const types = Object.values(fn.inputs ?? {});
    if (types.length !== call.args.length) throw new HostError("WasmVm", "UnexpectedSize", "wrong number of arguments");
    const args = call.args.map((arg, index) => spec.decode(arg, types[index] ?? "val"));
    const result = fn.run(frame, ...(args as never[]));
    return fn.output ? spec.encode(result, fn.output) : xdr.ScVal.scvVoid();
  }
}

/** The environment of one running contract. */
export class Frame implements ContractEnv, AuthFrame {
  readonly authorized: AuthFrame["authorized"] = new Map();
  readonly storage: Storage;
  private readonly keysUsed: DataKey[] = [];

  constructor(
    readonly invocation: Invocation,
    readonly spec: ScriptSpec,
    readonly address: string,
    readonly invoked: xdr.InvokeContractArgs,
    readonly parent?: Frame,
  ) {
    this.storage = invocation.storage;
  }

  get ledger() {
    return this.storage.ledger;
  }

  get<T>(key: unknown): T | undefined {
    const value = loadData(this.storage, this.keyFor(key));
    return value && (fromStored(value) as T);
  }

  set(key: unknown, value: unknown): void {
    saveData(this.storage, this.keyFor(key), toStored(value));
  }

  remove(key: unknown): void {
    this.storage.remove(this.keyFor(key));
  }

  requireAuth(address: string): void {
    this.invocation.auth.require(address, this);
  }

  call<T>(contractId: string, name: string, args: unknown[]): T {
    return this.invocation.callNative(contractId, name, args, this) as T;
  }

  publish(name: string, params: Record<string, unknown>): void {
    const { topics, data } = this.spec.event(name, params);
    this.emit(topics, data);
  }

  emit(topics: xdr.ScVal[], data: xdr.ScVal): void {
    this.invocation.emit(contractEvent(this.address, topics, data));
  }

  extendTtl(threshold: number, ledgers: number): void {
    for (const key of [...contractKeys(this.storage, this.address), ...this.keysUsed]) {
      this.storage.extend(key, threshold, ledgers);
    }
  }

  spend(instructions: number): void {
    this.invocation.instructions += instructions;
  }

  upgrade(hash: Uint8Array): void {
    const old = loadInstance(this.storage, this.address)?.executable;
    if (old?.type !== "contractExecutableWasm" || !this.storage.get(codeKey(hash))) {
      throw new HostError("Storage", "MissingValue", "Wasm does not exist");
    }
    saveData(this.storage, instanceKey(this.address), wasmInstance(hash));
    const versions = [old.wasmHash.value, hash].map((each) => vec(symbol("Wasm"), xdr.ScVal.scvBytes(each)));
    const topics = [symbol("executable_update"), ...versions];
    this.invocation.emit(contractEvent(this.address, topics, vec(), xdr.ContractEventType.system));
  }

  private keyFor(key: unknown): DataKey {
    const ledgerKey = dataKey(this.address, toStored(key));
    this.keysUsed.push(ledgerKey);
    return ledgerKey;
  }
}
