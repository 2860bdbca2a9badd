import type { ScriptedContract } from "../scripted/contract.js";

/**
 * A contract that declares nothing, to be the source of arbitrary events.
 *
 * @example
 * await sandbox.emit(sandbox.deploy(emitter), [xdr.ScVal.scvSymbol("ping")], xdr.ScVal.scvU32(1));
 */
export const emitter: ScriptedContract = { functions: { ping: { run() {} } } };
