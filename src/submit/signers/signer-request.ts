import { SiderealError } from "../../base/errors.js";
import { untilAborted } from "../../base/until-aborted.js";
import { looksLikeSecret } from "./secret-scan.js";

export const SIGNER_TIMEOUT_MS = { least: 100, usual: 10_000, most: 25_000 };

/** The signer is away, refuses or answers wrongly. Nothing was sent, and a later try may work. */
export class SignerError extends SiderealError {
  constructor(message: string) {
    super("signer_failed", message, { retryable: true });
  }
}

/** The kind of an error, such as ECONNREFUSED. Its message is left out, since it may quote a token or a key. */
export function kindOf(error: unknown): string {
  const { code, name, cause } = Object(error) as { code?: unknown; name?: unknown; cause?: { code?: unknown } };
  const words = [code, cause?.code, name].filter((word) => typeof word === "string");
  return words.find((word) => /^[A-Za-z_]{1,40}$/.test(word)) ?? "an error";
}

/** Asks a signer, and waits for `timeoutMs` at most, even if it ignores its signal. An answer after that is dropped. */
export async function askSigner<T>(
  ask: (signal: AbortSignal) => Promise<T>,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<T> {
  signal?.throwIfAborted();
  const request = new AbortController();
  const stop = () => request.abort();
  signal?.addEventListener("abort", stop);
  const timer = setTimeout(stop, timeoutMs);
  try {
    return await untilAborted(Promise.resolve(ask(request.signal)), request.signal);
  } catch (error) {
    signal?.throwIfAborted();
    if (request.signal.aborted) throw new SignerError(`The signer did not answer within ${timeoutMs} ms`);
    if (error instanceof SiderealError && !looksLikeSecret(error.message)) throw error;
    throw new SignerError(`The signer threw ${kindOf(error)}`);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  }
}
