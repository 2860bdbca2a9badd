/** One key, flag, route, metric or type of notice. */
export interface Entry {
  readonly name: string;
  /** Its type, default and limits. */
  readonly facts?: readonly string[];
  readonly description: string | undefined;
  /** Further sentences, which do not count as its description. */
  readonly details?: readonly string[];
}

export interface Section {
  /** With its `#` marks. */
  readonly heading: string;
  readonly opening?: readonly string[];
  readonly entries: readonly Entry[];
  readonly closing?: readonly string[];
}

export const code = (text: string) => `\`${text}\``;

export const codeList = (names: readonly string[]) => names.map(code).join(", ");

export const choiceOf = (texts: readonly string[]) =>
  new Intl.ListFormat("en-GB", { type: "disjunction" }).format(texts);

/** Help is plain text. A code host would take its `<id>` for a tag, and its flags read better as code. */
function markUp(text: string): string {
  return text.replaceAll(/`[^`]*`|<|(?<= )--[a-z-]+/g, (found) => {
    if (found === "<") return "\\<";
    return found.startsWith("--") ? code(found) : found;
  });
}

/** Help texts and summaries come without a capital or a full stop. */
export function sentence(text: string): string {
  const capitalized = text.replace(/^[a-z]+(?=[:;]? |$)/, (word) => word.charAt(0).toUpperCase() + word.slice(1));
  return /[.?]$/.test(capitalized) ? capitalized : `${capitalized}.`;
}

// Lists, not tables: a padded table changes in every row when one grows, which no two branches could merge.
function entryLine({ name, facts = [], description, details = [] }: Entry): string {
  const bracket = facts.length > 0 ? ` (${facts.join("; ")})` : "";
  const text = [description ?? "", ...details].filter(Boolean).map(sentence).join(" ");
  return `- **${code(name)}**${bracket}${text && `: ${text}`}`;
}

export function toMarkdown(sections: readonly Section[]): string {
  const blocks = sections.flatMap(({ heading, opening = [], entries, closing = [] }) => [
    heading,
    opening.join(" "),
    entries.map(entryLine).join("\n"),
    closing.join(" "),
  ]);
  return markUp(blocks.filter(Boolean).join("\n\n"));
}
