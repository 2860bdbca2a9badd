import { Keypair, xdr } from "@stellar/stellar-sdk";
import type { ApplyRequest, Host, SimulateRequest } from "../host.js";
import { appliedAnswer, feeAnswer, memoryCostsAnswer, simulationAnswer } from "./answers.js";
import { type BuildOptions, buildCrate } from "./cargo.js";
import { HostProcess } from "./host-process.js";

/**
 * Starts Stellar's own Soroban host for a sandbox, building it with cargo on first use.
 * The sandbox closes the host when it stops.
 *
 * @example
 * const sandbox = await startSandbox({ host: await startWasmHost() });
 * const id = await sandbox.deployWasm(sandbox.createAccount(), await readFile("contract.wasm"), []);
 */
export async function startWasmHost(options: BuildOptions = {}): Promise<Host> {
  const program = new HostProcess(
    await buildCrate({ directory: "host", name: "sidereal-host", kind: "program" }, options),
  );

  function ask(method: string, request: SimulateRequest | ApplyRequest, rest: object): Promise<unknown> {
    const common = {
      method,
      ledger: request.ledger,
      source: Keypair.fromPublicKey(request.source).xdrAccountId().toXdr("base64"),
      operation: request.operation.toXdr("base64"),
      sorobanData: request.sorobanData?.toXdr("base64"),
    };
    return program.ask({ ...common, ...rest }, (key) => {
      const stored = request.state.get(xdr.LedgerKey.fromXdr(key, "base64"));
      return stored && { entry: stored.entry.toXdr("base64"), liveUntil: stored.liveUntil };
    });
  }

  return {
    protocolVersion: Number(await program.ask({ method: "protocolVersion" })),
    async simulate(request) {
      const { authMode, instructionLeeway, useUpgradedAuth } = request;
      return simulationAnswer.parse(await ask("simulate", request, { authMode, instructionLeeway, useUpgradedAuth }));
    },
    async apply(request) {
      return appliedAnswer.parse(await ask("apply", request, { seed: [...request.seed] }));
    },
    async nonRefundableFee(data, transactionSize) {
      const request = { method: "nonRefundableFee", sorobanData: data.toXdr("base64"), transactionSize };
      return feeAnswer.parse(await program.ask(request));
    },
    // MAX_INSTRUCTIONS in host/src/network.rs.
    maxInstructions: 400_000_000,
    // FEES and the least rate of rent, in the same file.
    rentRates: {
      rentKb: 1000,
      diskReadEntry: 1563,
      diskReadKb: 447,
      writeEntry: 2500,
      writeKb: 875,
      per10kInstructions: 7,
      historyKb: 4059,
      eventsKb: 5000,
      bandwidthKb: 406,
      memoryCosts: memoryCostsAnswer.parse(await program.ask({ method: "memoryCosts" })),
    },
    close: () => program.close(),
  };
}
