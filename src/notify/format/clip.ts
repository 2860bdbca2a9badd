/** Cuts to a length in UTF-16 units, the strictest count that any service uses, and never inside a character. */
export function clip(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
