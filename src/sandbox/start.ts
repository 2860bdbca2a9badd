import { Networks } from "@stellar/stellar-sdk";
import { z } from "zod";
import { InputError } from "../base/errors.js";
import { startExport } from "./export.js";
import type { Host } from "./host.js";
import { Chain } from "./ledger/chain.js";
import { History } from "./ledger/history.js";
import { loadReplay } from "./replay.js";
import { Sandbox } from "./sandbox.js";
import { ScriptedHost } from "./scripted/scripted-host.js";

export interface SandboxOptions {
  /** On 127.0.0.1. Default: any free port. */
  port?: number;
  /** Close a ledger this often. Default: only on demand. Either way, a ledger moves chain time on by 5 s. */
  ledgerMs?: number;
  /** Default: that of a standalone network. */
  networkPassphrase?: string;
  /** The first ledger's close time, in Unix seconds. Default: now. */
  startTime?: number;
  /** The first ledger's sequence. Default 1000. */
  startLedger?: number;
  /** How many ledgers to keep. Default 120,960. */
  retention?: number;
  /** The protocol that its ledgers state, and whose headers they have: 23 or later. Default: the host's, 30. */
  protocolVersion?: number;
  /** Runs the contracts, and is closed with the sandbox. Default: the scripted host. */
  host?: Host;
  /** False leaves diagnostic events out of the ledgers that it closes. Simulations keep theirs. Default true. */
  diagnostics?: boolean;
  /** Galexie folders, batch files or bare ledgers to serve as the chain's history. */
  replay?: string[];
  /** Write every ledger to a Galexie store in this folder. */
  exportDir?: string;
  /** Told when a ledger on the timer fails to close, which stops the timer. Default: an unhandled rejection. */
  onError?: (error: unknown) => void;
}

const settings = z.object({
  port: z.int().min(0).max(65_535).default(0),
  ledgerMs: z
    .number()
    .min(1)
    .max(2 ** 31 - 1)
    .optional(),
  startTime: z
    .int()
    .min(0)
    .max(2 ** 36, "must be in seconds")
    .default(() => Math.floor(Date.now() / 1000)),
  startLedger: z
    .int()
    .min(2)
    .max(2 ** 31 - 1)
    .default(1000),
  retention: z.int().min(1).default(120_960),
  protocolVersion: z.int().min(23).max(1000).optional(),
  diagnostics: z.boolean().default(true),
});

async function start(host: Host, options: SandboxOptions): Promise<Sandbox> {
  const { data, error } = settings.safeParse(options);
  if (error) {
    const faults = error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
    throw new InputError("bad_sandbox_option", `Bad sandbox option ${faults.join("; ")}`);
  }
  const { replay, networkPassphrase, exportDir } = options;
  const history = replay?.length
    ? await loadReplay(replay, networkPassphrase, data.retention)
    : new History(networkPassphrase ?? Networks.STANDALONE, data.retention);
  const chain = new Chain(host, history, data.diagnostics);
  chain.conditions.protocolVersion = data.protocolVersion;
  if (!replay?.length) await chain.closeAt(data.startLedger, data.startTime);
  const sandbox = new Sandbox(chain);
  sandbox.deployAsset();
  await sandbox.node.listen(data.port);
  try {
    if (exportDir !== undefined) {
      const write = await startExport(exportDir, history.passphrase);
      for (let sequence = history.oldest; sequence <= history.latest; sequence++) write(history.at(sequence));
      chain.listeners.add(write);
    }
  } catch (failure) {
    await sandbox.node.stop();
    throw failure;
  }
  sandbox.closeEvery(data.ledgerMs, options.onError);
  return sandbox;
}

/**
 * Starts a local network with one node that speaks stellar-rpc.
 *
 * @example
 * const sandbox = await startSandbox();
 * const [alice, bob] = [sandbox.createAccount(), sandbox.createAccount()];
 * await sandbox.confirm(await sandbox.pay(alice, bob.publicKey(), 100n));
 * await sandbox.stop();
 */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const host = options.host ?? new ScriptedHost();
  try {
    return await start(host, options);
  } catch (error) {
    await host.close();
    throw error;
  }
}
