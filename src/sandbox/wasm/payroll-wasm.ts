import { readFile } from "node:fs/promises";
import { type BuildOptions, buildCrate } from "./cargo.js";

/**
 * The Wasm of the reference payroll in contracts/payroll, built with cargo on first use.
 *
 * @example
 * await writeFile("payroll.wasm", await buildPayroll());
 */
export async function buildPayroll(options: BuildOptions = {}): Promise<Uint8Array> {
  return readFile(await buildCrate({ directory: "contracts/payroll", name: "payroll", kind: "contract" }, options));
}
