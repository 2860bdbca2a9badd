import { open } from "node:fs/promises";
import { printable } from "../../printable.js";
import type { Message } from "../outbox/message.js";
import type { Presenter } from "./presenter.js";
import type { Sink, SinkContext } from "./sink.js";
import type { SinkOf } from "./sink-schema.js";

function lineSink(format: "jsonl" | "text", present: Presenter, write: (text: string) => Promise<void>): Sink {
  // JSON leaves some terminal controls as they are; escaping those keeps it the same JSON.
  const json = ({ id, body }: Message) => printable(`{"id":"${id}",${body.slice(1)}`);
  const line = format === "jsonl" ? json : (message: Message) => present(message).line;
  let last = Promise.resolve();
  return {
    async send(messages) {
      // One write at a time, so that two monitors' lines cannot interleave.
      const writing = last.then(() => write(`${messages.map(line).join("\n")}\n`));
      last = writing.catch(() => {});
      await writing;
      return messages.length;
    },
  };
}

/** Opens the file for each write, so that log rotation needs no signal. */
export function fileSink({ path, format }: SinkOf<"file">, { present }: SinkContext): Sink {
  return lineSink(format, present, async (text) => {
    const file = await open(path, "a+");
    try {
      // A write that a crash or a full disk cut short must not take the next line with it.
      const { size } = await file.stat();
      const torn = size > 0 && (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer.toString() !== "\n";
      await file.appendFile(torn ? `\n${text}` : text);
      await file.datasync();
    } finally {
      await file.close();
    }
  });
}

export function stdoutSink({ format }: SinkOf<"stdout">, { present }: SinkContext): Sink {
  return lineSink(
    format,
    present,
    (text) =>
      new Promise((resolve, reject) => process.stdout.write(text, (error) => (error ? reject(error) : resolve()))),
  );
}
