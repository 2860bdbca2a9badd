import { constants, open as openDescriptor } from "node:fs";
import { open, stat } from "node:fs/promises";
import { Socket } from "node:net";
import { promisify } from "node:util";
import { z } from "zod";
import { formatSetting, lineSink, writeTo } from "./lines.js";
import { sinkKind, templateSetting } from "./sink-kind.js";

/** Opens the file for each write, so that log rotation needs no signal. */
async function append(path: string, text: string): Promise<void> {
  const handle = await open(path, "a+");
  try {
    // A write that a crash or a full disk cut short must not take the next line with it.
    const stats = await handle.stat();
    const torn =
      stats.size > 0 && (await handle.read(Buffer.alloc(1), 0, 1, stats.size - 1)).buffer.toString() !== "\n";
    await handle.appendFile(torn ? `\n${text}` : text);
    if (stats.isFile()) await handle.datasync();
  } finally {
    await handle.close();
  }
}

/**
 * A write that blocks would take a thread, and Node cannot exit before that thread returns. So a pipe is written
 * without blocking, as a socket is. Opening it fails with ENXIO while it has no reader.
 */
async function openPipe(path: string): Promise<Socket> {
  const fd = await promisify(openDescriptor)(path, constants.O_WRONLY | constants.O_NONBLOCK);
  return new Socket({ fd, readable: false }).on("error", () => "the write that failed reports it");
}

export const file = sinkKind({
  schema: z.strictObject({
    type: z.literal("file"),
    path: z.string().min(1).describe("A file to append to, or a named pipe"),
    format: formatSetting,
    template: templateSetting,
  }),
  secrecy: { path: "private", format: "shown" },
  open({ path, format }, { present }) {
    /** Kept open, since its reader would take a close for the end. */
    let pipe: Socket | undefined;
    const write = async (text: string) => {
      if (!pipe?.writable) {
        const stats = await stat(path).catch(() => undefined);
        pipe = stats?.isFIFO() ? await openPipe(path) : undefined;
      }
      if (!pipe) return append(path, text);
      await writeTo(pipe, text);
      // Node reports no error for a write that closing the socket cut short.
      if (pipe.destroyed) throw Object.assign(new Error("closed"), { code: "ECANCELED" });
    };
    return { ...lineSink(format, present, write), close: async () => void pipe?.destroy() };
  },
});
