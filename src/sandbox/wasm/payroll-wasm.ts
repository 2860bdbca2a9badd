import { readFile } from "node:fs/promises";
import type { Asset, Keypair } from "@stellar/stellar-sdk";
import { address } from "../ledger/values.js";
import type { Sandbox } from "../sandbox.js";
import { type BuildOptions, buildCrate } from "./cargo.js";

/** The Wasm of the reference payroll in contracts/payroll, built with cargo on first use. */
export async function buildPayroll(options: BuildOptions = {}): Promise<Uint8Array> {
  return readFile(await buildCrate({ directory: "contracts/payroll", name: "payroll", kind: "contract" }, options));
}

/**
 * Deploys the reference payroll and an asset's contract, by default the lumen's, on a sandbox with the Wasm host.
 * It takes two ledgers, and leaves the payroll for its owner to configure.
 *
 * @example
 * const { id, token } = await deployWasmPayroll(sandbox, owner);
 * await sandbox.call(owner, id, "configure", [owner.publicKey(), token, [{ address, amount: 100n }], 60]);
 */
export async function deployWasmPayroll(
  sandbox: Sandbox,
  owner: Keypair,
  { asset, ...build }: BuildOptions & { asset?: Asset } = {},
): Promise<{ id: string; token: string }> {
  const id = await sandbox.deployWasm(owner, await buildPayroll(build), [address(owner.publicKey())]);
  return { id, token: sandbox.deployAsset(asset) };
}
