import Mustache from "mustache";
import { occurrenceShapes } from "../../decode/expressions/shapes.js";
import { unknownNames } from "./template-names.js";

/** Says what is wrong with a template whatever its monitors are, if anything. */
export function templateMistake(source: string): string | undefined {
  return unknownNames(source, occurrenceShapes(["any"]))[0]?.message;
}

/** Where Mustache would leave a blank, this says what is missing. */
class Writer extends Mustache.Writer {
  constructor(private readonly escape: (text: string) => string) {
    super();
  }

  override unescapedValue([, name = ""]: string[], context: Mustache.Context): string {
    const value: unknown = context.lookup(name);
    if (value === undefined) return this.escape(`[no ${name}]`);
    return value === null ? this.escape("[none]") : String(value as string);
  }

  override escapedValue(tag: string[], context: Mustache.Context): string {
    return this.unescapedValue(tag, context);
  }
}

/** The view's text is escaped beforehand, so that no form of tag lets it through as it came. */
export function renderTemplate(source: string, view: object, escape: (text: string) => string): string {
  return new Writer(escape).render(source, view);
}
