import { type ChildProcess, spawn } from "node:child_process";
import { StrKey } from "@stellar/stellar-sdk";
import pLimit from "p-limit";
import { InputError } from "../../base/errors.js";
import type { Environment, RemoteKey } from "./remote-key.js";
import { kindOf, SignerError } from "./signer-request.js";

const MAX_OUTPUT_BYTES = 4096;
/** More than the accounts that a daemon makes by itself, so that their calls do not wait for one another. */
const RUNNING_AT_ONCE = 32;
/** What any program needs. The rest of the daemon's environment holds its secrets, under names that nobody can list. */
const INHERITED = ["PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR", "TEMP", "SystemRoot", "USERPROFILE"];
const HAS_GROUPS = process.platform !== "win32";

export interface CommandOptions {
  command: readonly string[];
  passEnv?: readonly string[];
  directory?: string;
  networkPassphrase: string;
  env: Environment;
}

/** A script's own children go with it. */
function end(child: ChildProcess): void {
  child.stdout?.destroy();
  try {
    if (HAS_GROUPS && child.pid) process.kill(-child.pid, "SIGKILL");
    else child.kill("SIGKILL");
  } catch {
    // It has ended by itself.
  }
}

/** A key behind a program, which is run once for each request. Nothing that it prints is ever shown. */
export class CommandKey implements RemoteKey {
  private readonly inTurn = pLimit(RUNNING_AT_ONCE);
  readonly #options: CommandOptions;

  constructor(options: CommandOptions) {
    this.#options = options;
  }

  async account(_wanted: string | undefined, signal: AbortSignal): Promise<string> {
    const account = await this.run("public-key", "", signal);
    if (StrKey.isValidEd25519PublicKey(account)) return account;
    throw new SignerError("For public-key, the signer's command must print an account, G…, and nothing else");
  }

  async sign(_account: string, hash: Uint8Array, signal: AbortSignal): Promise<Uint8Array> {
    const output = await this.inTurn(() => this.run("sign", `${Buffer.from(hash).toString("hex")}\n`, signal));
    // `base64` and `xxd` break long lines.
    const text = output.replace(/\s/g, "");
    if (/^[0-9a-f]{128}$/i.test(text)) return Buffer.from(text, "hex");
    if (/^[\w+/-]{86}(==)?$/.test(text)) return Buffer.from(text, "base64");
    throw new SignerError("For sign, the signer's command must print 64 bytes in hex or base64, and nothing else");
  }

  private run(request: "public-key" | "sign", input: string, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    const { command, passEnv = [], directory: cwd, networkPassphrase, env: given } = this.#options;
    const [program = "", ...args] = command;
    const inherited = Object.fromEntries([...INHERITED, ...passEnv].map((name) => [name, given[name]]));
    const env = { ...inherited, SIDEREAL_NETWORK_PASSPHRASE: networkPassphrase };
    const child = spawn(program, [...args, request], {
      cwd,
      env,
      stdio: ["pipe", "pipe", "ignore"],
      detached: HAS_GROUPS,
      windowsHide: true,
    });
    return new Promise((resolve, reject) => {
      const giveUp = (error: unknown) => {
        end(child);
        reject(error);
      };
      const abort = () => giveUp(signal.reason);
      signal.addEventListener("abort", abort);
      child.on("error", (error) => {
        const message = `The signer's command cannot be started: ${kindOf(error)}`;
        const hint = "Its first item is the program, which must exist and be executable. No shell splits it.";
        const isMistake = ["ENOENT", "EACCES"].includes(kindOf(error));
        reject(isMistake ? new InputError("invalid_signer", message, { hint }) : new SignerError(message));
      });
      let output = Buffer.alloc(0);
      // A process that could not be started for want of file descriptors has no streams.
      child.stdout?.on("data", (chunk: Buffer) => {
        output = Buffer.concat([output, chunk]);
        if (output.length > MAX_OUTPUT_BYTES) giveUp(new SignerError("The signer's command printed more than 4 KiB"));
      });
      child.on("close", (status, killedBy) => {
        signal.removeEventListener("abort", abort);
        if (status === 0) return resolve(output.toString().trim());
        const how = killedBy ? `was ended by ${killedBy}` : `exited with ${status}`;
        reject(new SignerError(`The signer's command ${how} for ${request}`));
      });
      child.stdin?.on("error", () => "its exit status says why it did not read").end(input);
    });
  }
}
