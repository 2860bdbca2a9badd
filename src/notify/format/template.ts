import Mustache from "mustache";
import { occurrenceShapes } from "../../decode/expressions/shapes.js";
import { eitherNames, matchNames, unknownNames } from "./template-names.js";

/** What a template can name, as it is in the alert's JSON. */
export type Values = Readonly<Record<string, unknown>>;

export type Escape = (text: string) => string;

export interface Rendered {
  readonly text: string;
  /** The names that it printed, and `resolved` if a section turned on that. */
  readonly used: ReadonlySet<string>;
  /** Whether it printed a name that the alert does not have. */
  readonly lacksValue: boolean;
}

/** What some alert of some monitor can give a value. */
export const ANY_ALERT = eitherNames(matchNames(occurrenceShapes(["any"])));

/** Says what is wrong with a template whatever it is to word, if anything. */
export function templateMistake(source: string): string | undefined {
  return unknownNames(source, ANY_ALERT)[0]?.message;
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** A template's view of a value: text escaped, and a list or a struct printed as JSON when used whole. */
function viewOf(value: unknown, escape: Escape): unknown {
  if (typeof value === "string") return escape(value);
  if (typeof value !== "object" || value === null) return value;
  const members = Object.entries(value).map(([key, member]) => [key, viewOf(member, escape)] as const);
  const view = Array.isArray(value) ? members.map(([, member]) => member) : Object.fromEntries(members);
  return Object.defineProperty(view, Symbol.toPrimitive, { value: () => escape(asText(value)) });
}

/** Where Mustache would leave a blank, this says what is missing. */
class Writer extends Mustache.Writer {
  readonly used = new Set<string>();
  lacksValue = false;

  constructor(private readonly escape: Escape) {
    super();
  }

  override unescapedValue([, name = ""]: string[], context: Mustache.Context): string {
    const value: unknown = context.lookup(name);
    this.used.add(name);
    this.lacksValue ||= value === undefined;
    if (value === undefined) return this.escape(`[no ${name}]`);
    return value === null ? this.escape("[none]") : String(value as string);
  }

  override escapedValue(tag: string[], context: Mustache.Context): string {
    return this.unescapedValue(tag, context);
  }
}

/** Gives what renders templates over these values. They are escaped first, so that no form of tag skips that. */
export function rendererOf(values: Values, escape: Escape): (source: string) => Rendered {
  // The link is Sidereal's own, and must stay one.
  const view = Object.assign(Object(viewOf(values, escape)), { link: values.link });
  return (source) => {
    const writer = new Writer(escape);
    Object.defineProperty(view, "resolved", {
      configurable: true,
      get: () => writer.used.add("resolved") && values.resolved,
    });
    const text = writer.render(source, view);
    return { text, used: writer.used, lacksValue: writer.lacksValue };
  };
}
