import { SiderealError } from "../../../base/errors.js";

/** A full mainnet ledger takes well under 1 MiB as a line. */
export const MAX_LINE_BYTES = 16 * 1024 * 1024;

export interface LineFile {
  readonly name: string;
  chunks(offset: number): AsyncIterable<Buffer> | Iterable<Buffer>;
}

/** Where a line starts. Lines count from 1. */
export interface LinePlace {
  readonly file: LineFile;
  readonly offset: number;
  readonly line: number;
}

export function describePlace({ file, line }: LinePlace): string {
  return `${file.name}, line ${line}`;
}

export function badLine(place: LinePlace, reason: string, hint?: string): SiderealError {
  return new SiderealError("ledger_undecodable", `${describePlace(place)}: ${reason}`, { hint });
}

/** The lines from a place on, trimmed, without the blank ones. `node:readline` knows no offsets and no size limit. */
export async function* readLines(start: LinePlace): AsyncGenerator<LinePlace & { text: string }> {
  const decoder = new TextDecoder();
  let place = start;
  let parts: Buffer[] = [];
  let size = 0;
  const take = () => ({ ...place, text: decoder.decode(Buffer.concat(parts)).trim() });
  for await (const chunk of start.file.chunks(start.offset)) {
    for (let at = 0; at < chunk.length; ) {
      const newline = chunk.indexOf(0x0a, at);
      const end = newline < 0 ? chunk.length : newline + 1;
      parts.push(chunk.subarray(at, end));
      size += end - at;
      at = end;
      if (size > MAX_LINE_BYTES) {
        throw badLine(place, `it is over the limit of ${MAX_LINE_BYTES} bytes`, "Write one ledger a line.");
      }
      if (newline < 0) break;
      const line = take();
      if (line.text) yield line;
      place = { file: place.file, offset: place.offset + size, line: place.line + 1 };
      parts = [];
      size = 0;
    }
  }
  const last = take();
  if (last.text) yield last;
}
