import { EventEmitter, once } from "node:events";
import type { Writable } from "node:stream";
import { getSystemErrorMap } from "node:util";
import { z } from "zod";
import { printable } from "../../base/printable.js";
import type { Presenter } from "../format/presenter.js";
import type { Message } from "../outbox/message.js";
import { DeliveryError, type Sink } from "./sink.js";

export const formatSetting = z.enum(["jsonl", "text"]).default("jsonl").describe("Whether a line is JSON or a message");

/** No alert is to blame for a file or a pipe that cannot be written. */
function deliveryErrorOf({ code, errno = 0 }: NodeJS.ErrnoException): DeliveryError {
  const hasNoReader = code === "ENXIO" || code === "EPIPE";
  const cause = hasNoReader ? "the pipe has no reader" : getSystemErrorMap().get(errno)?.[1];
  return new DeliveryError(`${cause ?? "the file cannot be written"} (${code})`, { hold: "probe" });
}

export function lineSink(format: "jsonl" | "text", present: Presenter, write: (text: string) => Promise<void>): Sink {
  // JSON leaves some terminal controls as they are; escaping those keeps it the same JSON.
  const json = ({ id, body }: Message) => printable(`{"id":"${id}",${body.slice(1)}`);
  const line = format === "jsonl" ? json : (message: Message) => present(message).line;
  const writes = new EventEmitter().setMaxListeners(0);
  let isWriting = false;
  return {
    async send(messages, signal) {
      // One write at a time, so that two monitors' lines cannot interleave. A send that is given up stops waiting,
      // which it could not do in a queue, so retries cannot pile up behind a reader that has stalled.
      while (isWriting) await once(writes, "ended", { signal });
      isWriting = true;
      try {
        await write(`${messages.map(line).join("\n")}\n`);
      } catch (error) {
        throw deliveryErrorOf(error as NodeJS.ErrnoException);
      } finally {
        isWriting = false;
        writes.emit("ended");
      }
      return messages.length;
    },
  };
}

/** Resolves once the system has all of the text. */
export function writeTo(stream: Writable, text: string): Promise<void> {
  return new Promise((resolve, reject) => stream.write(text, (error) => (error ? reject(error) : resolve())));
}
