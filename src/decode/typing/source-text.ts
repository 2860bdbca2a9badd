// Writes names and doc strings from the chain into TypeScript, in such a way that they stay text.
import { printable } from "../../base/printable.js";
import { toJson } from "../../chain/xdr/json.js";

/** Those that cannot name a type, or that mean something else where a type is expected. */
const KEYWORDS = `abstract accessor any arguments as asserts async await bigint boolean break case catch class const
  continue debugger declare default delete do else enum eval export extends false finally for function globalThis if
  implements import in infer instanceof interface intrinsic is keyof let module namespace never new null number object
  of out package private protected public readonly return satisfies static string super switch symbol this throw true
  try type typeof undefined unique unknown using var void while with yield`.split(/\s+/);

/** A string or a JSON value, as an expression on one line. */
export function literal(value: unknown): string {
  return printable(toJson(value));
}

export function propertyName(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : literal(name);
}

/** Gives each name an identifier of its own, which is the name itself wherever that can be. */
export function identifiersFor(names: readonly string[], reserved: readonly string[]): Map<string, string> {
  const taken = new Set([...KEYWORDS, ...reserved]);
  const usable = names.filter((name) => /^[A-Za-z_]\w*$/.test(name) && !taken.has(name));
  const identifiers = new Map(usable.map((name) => [name, name]));
  for (const name of usable) taken.add(name);
  for (const name of names) {
    if (identifiers.has(name)) continue;
    const stem = name.replaceAll(/\W+/g, "_").replace(/^(?=\d|$)/, "_");
    let identifier = stem;
    for (let count = 2; taken.has(identifier); count++) identifier = `${stem}_${count}`;
    taken.add(identifier);
    identifiers.set(name, identifier);
  }
  return identifiers;
}

/** No lines for no text. An editor shows the entities as the characters, and the compiler finds no directive in them. */
export function docComment(text: string): string[] {
  if (text.trim() === "") return [];
  const lines = text
    .trim()
    .split(/\r?\n/)
    .map((line) => printable(line.trimEnd()).replaceAll("*/", "*&#47;").replaceAll("@", "&#64;"));
  return lines.length === 1 ? [`/** ${lines[0]} */`] : ["/**", ...lines.map((line) => ` * ${line}`.trimEnd()), " */"];
}
