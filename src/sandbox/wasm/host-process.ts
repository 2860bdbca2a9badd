import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import pLimit from "p-limit";
import { SiderealError } from "../../base/errors.js";

/** Answers the program's request for a ledger entry, given the key as base64 XDR. */
type EntryLookup = (key: string) => object | undefined;

type Message = { get: string } | { error: string } | { result: unknown };

/** The host program as a child process. The line protocol is described in host/src/main.rs. */
export class HostProcess {
  readonly #child;
  readonly #lines: AsyncIterator<string>;
  readonly #ended: Promise<unknown>;
  readonly #inTurn = pLimit(1);
  #log = "";

  constructor(program: string) {
    // Detached, so that Ctrl-C reaches only the sandbox, which then stops in order. The program ends with its stdin.
    this.#child = spawn(program, { detached: true, windowsHide: true });
    const note = (text: unknown) => {
      this.#log = (this.#log + String(text)).slice(-2000);
    };
    this.#child.on("error", note);
    this.#child.stdin.on("error", note);
    this.#child.stderr.on("data", note);
    this.#ended = new Promise((resolve) => this.#child.once("close", resolve));
    this.#lines = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
  }

  /** Requests take turns: the two sides share one pair of pipes. */
  ask(request: object, lookup?: EntryLookup): Promise<unknown> {
    return this.#inTurn(() => this.#exchange(request, lookup));
  }

  async close(): Promise<void> {
    await this.#inTurn(() => void this.#child.stdin.end());
    await this.#ended;
  }

  async #exchange(request: object, lookup?: EntryLookup): Promise<unknown> {
    let lookupFailure: { error: unknown } | undefined;
    this.#send(request);
    for (;;) {
      const message = await this.#receive();
      if ("get" in message) {
        try {
          this.#send(lookup?.(message.get) ?? null);
        } catch (error) {
          // The program is waiting for a line, and would take the next request for it.
          lookupFailure ??= { error };
          this.#send(null);
        }
      } else if (lookupFailure) throw lookupFailure.error;
      else if ("error" in message)
        throw new SiderealError("wasm_host_failed", `The Wasm host failed: ${message.error}`);
      else return message.result;
    }
  }

  #send(message: object | null): void {
    this.#child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  async #receive(): Promise<Message> {
    const line = await this.#lines.next();
    if (!line.done) return JSON.parse(line.value);
    await this.#ended;
    throw new SiderealError("wasm_host_stopped", `The Wasm host has stopped. ${this.#log}`.trim());
  }
}
