import { closest } from "fastest-levenshtein";
import Mustache from "mustache";
import { messageOf } from "../../errors.js";

const NAMES = [
  ...["type", "network", "timestamp", "summary", "monitor", "link", "amounts"],
  ...["id", "kind", "name", "schema", "address", "args", "block", "tx"],
];

/** Says what is wrong with a template, if anything. Inside a section, names depend on the data and are not checked. */
export function templateMistake(source: string): string | undefined {
  try {
    for (const [kind, path] of new Mustache.Writer().parse(source) as [string, string][]) {
      const name = path.split(".")[0] ?? "";
      if (kind === "text" || kind === "!" || kind === "=" || NAMES.includes(name)) continue;
      return `has no value called "${name}". Did you mean "${closest(name, NAMES)}"?`;
    }
    return undefined;
  } catch (error) {
    return `is not a valid template: ${messageOf(error)}`;
  }
}

/** The view's text is escaped beforehand, so that no form of tag lets it through as it came. */
export function renderTemplate(source: string, view: object): string {
  return Mustache.render(source, view, undefined, { escape: String });
}
