// Beyond the limits in the manual, these parts of a real network are not modelled:
// - Headers have no bucket-list hash, skip list or fee pool, and their validator signature is zeros.
// - The only config entries are state archival, the instruction limit and those that price rent.
// - Requests have no limit on time or concurrency.
// - There is no diagnostic event for a refused transaction, and no `core_metrics` event.
// - A lagging node judges a new transaction by the real tip.

export { emitter } from "./contracts/emitter.js";
export { oracle } from "./contracts/oracle.js";
export { payroll } from "./contracts/payroll.js";
export type { Host } from "./host.js";
export type { CloseOptions, Conditions } from "./ledger/chain.js";
export type { LedgerSummary } from "./ledger/history.js";
export type { Faults, NodeFaults, RpcRequest } from "./rpc/faults.js";
export type { SandboxNode } from "./rpc/node.js";
export type { Receipt, Sandbox } from "./sandbox.js";
export { type ContractEnv, ContractError, type ContractType, type ScriptedContract } from "./scripted/contract.js";
export { defineContract } from "./scripted/spec.js";
export { type SandboxOptions, startSandbox } from "./start.js";
export type { InvokeOptions, SendOptions } from "./wallet.js";
export { deployWasmPayroll } from "./wasm/payroll-wasm.js";
export { startWasmHost } from "./wasm/wasm-host.js";
