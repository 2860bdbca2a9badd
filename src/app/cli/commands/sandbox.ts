import { once } from "node:events";
import { type Command, Option } from "commander";
import { knownPassphrase } from "../../../chain/networks.js";
import { startSandbox } from "../../../sandbox/start.js";
import { addSample } from "../../demo/sample.js";
import { say } from "../output/say.js";
import { stopSignal } from "../stop-signal.js";
import { wholeNumber } from "../whole-number.js";

const NETWORK_PACE_MS = 5000;

interface Flags {
  port: number;
  ledgerMs?: number;
  replay?: string[];
  export?: string;
  network?: string;
  protocol?: number;
  host: "scripted" | "wasm";
  diagnostics: boolean;
  sample?: boolean;
}

function asShell(variables: Record<string, string | number>): string {
  const settings = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  return `export ${settings.join(" ")}`;
}

async function serve(flags: Flags): Promise<void> {
  const host =
    flags.host === "wasm" ? await (await import("../../../sandbox/wasm/wasm-host.js")).startWasmHost() : undefined;
  const failure = new AbortController();
  const sandbox = await startSandbox({
    host,
    port: flags.port,
    ledgerMs: flags.ledgerMs ?? (flags.replay ? undefined : NETWORK_PACE_MS),
    networkPassphrase: flags.network && (knownPassphrase(flags.network) ?? flags.network),
    protocolVersion: flags.protocol,
    diagnostics: flags.diagnostics,
    replay: flags.replay,
    exportDir: flags.export,
    onError: (error) => failure.abort(error),
  });
  const ended = Promise.race([once(stopSignal(), "abort"), once(failure.signal, "abort")]);
  const sample = flags.sample && (await addSample(sandbox, flags.host, (error) => failure.abort(error)));
  const contracts = host ? "run on the Soroban host" : "are scripted; --host wasm runs real ones";
  say(`Network "${sandbox.networkPassphrase}", at ledger ${sandbox.latest.sequence}. Contracts ${contracts}.`);
  process.stdout.write(`${sample ? asShell(sample) : sandbox.url}\n`);
  await ended;
  await sandbox.stop();
  failure.signal.throwIfAborted();
}

export function define(command: Command): void {
  command
    .option("--port <number>", "port on 127.0.0.1; 0 takes any free one", wholeNumber(0, 65_535), 8000)
    .option(
      "--ledger-ms <ms>",
      `close a ledger this often; each is 5 s of chain time (default: ${NETWORK_PACE_MS}, or never with --replay)`,
      wholeNumber(1, 86_400_000),
    )
    .option("--replay <path...>", "serve the ledgers in Galexie folders, batch files or bare .xdr files")
    .option("--export <dir>", "write every ledger to a Galexie store")
    .option("--network <name-or-passphrase>", "the network to be (default: a standalone one, or the replayed ledgers')")
    .option(
      "--protocol <version>",
      "the protocol of the ledgers that it closes, from 23 (default: 30)",
      wholeNumber(23, 1000),
    )
    .addOption(new Option("--host <host>", "what runs contracts").choices(["scripted", "wasm"]).default("scripted"))
    .option("--no-diagnostics", "leave diagnostic events out of its ledgers, as a node that records none does")
    .addOption(
      new Option(
        "--sample",
        "deploy a payroll and send a customer deposits; print their addresses and the URL as shell variables",
      ).conflicts("replay"),
    )
    .action(serve);
}
