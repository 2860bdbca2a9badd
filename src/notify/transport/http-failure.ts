import { errorIn, wordsIn } from "../../chain/rpc/transport/refusal-body.js";
import type { Scrub } from "../format/scrub.js";
import { DeliveryError, type DeliveryErrorOptions } from "../sinks/sink.js";

export interface Answer {
  readonly status: number;
  /** The Retry-After header. */
  readonly retryAfter: string | undefined;
  readonly body: string;
}

/** These speak of the message. */
const REJECTIONS = new Set([400, 413, 422]);
/** These speak of the URL or the credentials, as a redirect does. */
const WRONG_SETUP = new Set([401, 402, 403, 404, 405, 407, 415]);

export function jsonOf({ body }: Answer): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

/** Discord and Telegram give the pause in the body, in seconds. The header has seconds or a date. */
function pauseMs({ retryAfter = "", body }: Answer): number {
  const stated = /"retry_after":\s*([\d.]+)/.exec(body)?.[1] ?? retryAfter;
  const seconds = Number(stated);
  const ms = Number.isNaN(seconds) ? Date.parse(stated) - Date.now() : seconds * 1000;
  return ms > 0 ? ms : 0;
}

function handlingOf(answer: Answer, throttledMs = 0): DeliveryErrorOptions {
  const { status } = answer;
  const retryAfterMs = pauseMs(answer);
  if (status === 429) return { retryAfterMs: retryAfterMs || throttledMs };
  if (status === 503 && retryAfterMs > 0) return { retryAfterMs };
  // Standard Webhooks has a sender stop for good at 410.
  if (status === 410) return { hold: "stop" };
  if (status < 400 || WRONG_SETUP.has(status)) return { hold: "probe" };
  return { retryable: !REJECTIONS.has(status) };
}

function reasonIn(answer: Answer): string {
  // The page of a redirect only quotes another URL.
  if (answer.status < 400) return "";
  const json = jsonOf(answer);
  if (json === undefined) return wordsIn(answer.body);
  // JSON can spell a secret with escapes, which would get past the scrubbing.
  return errorIn(json)?.text ?? JSON.stringify(json);
}

/** What a service's own documents say about an answer, in place of what HTTP does. */
export interface Reading {
  readonly reason?: string | undefined;
  readonly hold?: DeliveryErrorOptions["hold"];
  /** The pause after a 429 that names none. */
  readonly throttledMs?: number;
}

/** Throws unless the answer is a success. */
export function assertAccepted(answer: Answer, scrub: Scrub, read?: (answer: Answer) => Reading): void {
  if (answer.status < 300) return;
  const { reason = reasonIn(answer), hold, throttledMs } = read?.(answer) ?? {};
  const message = [`HTTP ${answer.status}`, scrub(reason)].filter(Boolean).join(": ");
  throw new DeliveryError(message, hold ? { hold } : handlingOf(answer, throttledMs));
}
