import { mayHoldPassword } from "../../../store/database/location.js";

/** An error quotes the argument that it is about, and a database's URL may have been given in the wrong place. */
export function hidePasswords(text: string, args: readonly string[]): string {
  const values = args.map((arg) => arg.replace(/^--[\w-]+=/, ""));
  const longestFirst = values.filter(mayHoldPassword).sort((a, b) => b.length - a.length);
  return longestFirst.reduce((rest, value) => rest.replaceAll(value, "…"), text);
}
