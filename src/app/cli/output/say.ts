import { printable } from "../../../base/printable.js";

/** Writes one line to stderr, whatever characters it holds. */
export function say(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

/** The same for text that is meant to have several lines, as an error's message may. */
export function sayLines(text: string): void {
  for (const line of text.split("\n")) say(line);
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? one : many}`;
}
