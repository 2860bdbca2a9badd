import type { Dispatcher } from "undici";
import { watchersOf } from "./abort-watchers.js";
import type { Answer } from "./http-failure.js";

const utf8 = new TextDecoder();

/**
 * Sends a request and reads its whole answer, without the stream that undici's `request` makes for each. The status
 * decides: a body that fails, is too long or takes more than `bodyLimitMs` counts as empty.
 */
export function exchange(
  dispatcher: Dispatcher,
  request: Dispatcher.DispatchOptions,
  signal: AbortSignal,
  bodyLimitMs: number,
): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let controller: Dispatcher.DispatchController | undefined;
    let status = 0;
    let retryAfter: string | undefined;
    let timer: NodeJS.Timeout | undefined;
    const abort = () => controller?.abort(signal.reason);
    const watchers = watchersOf(signal).add(abort);
    const release = () => {
      clearTimeout(timer);
      watchers.delete(abort);
    };
    dispatcher.dispatch(request, {
      onRequestStart(started) {
        controller = started;
        if (signal.aborted) abort();
      },
      onResponseStart(started, statusCode, headers) {
        // An interim answer, such as 103, comes before the real one.
        if (statusCode < 200) return;
        status = statusCode;
        const stated = headers["retry-after"];
        retryAfter = Array.isArray(stated) ? stated[0] : stated;
        if (headers["content-length"] === "0") return;
        timer = setTimeout(() => started.abort(new Error("The body took too long")), bodyLimitMs);
      },
      onResponseData(_controller, chunk) {
        chunks.push(chunk);
      },
      onResponseEnd() {
        release();
        resolve({ status, retryAfter, body: chunks.length > 0 ? utf8.decode(Buffer.concat(chunks)) : "" });
      },
      onResponseError(_controller, error) {
        release();
        if (status === 0) reject(error);
        else resolve({ status, retryAfter, body: "" });
      },
    });
  });
}
