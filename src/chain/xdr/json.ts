/** Printable ASCII without the quote and the backslash. */
const needsEscapes = /[^ !#-[\]-~]/;

function quote(text: string): string {
  return needsEscapes.test(text) ? JSON.stringify(text) : `"${text}"`;
}

/**
 * JSON.stringify, with each bigint as a decimal string. A replacer would do the same at a fraction of the speed.
 *
 * @example
 * toJson({ amount: 100n }); // '{"amount":"100"}'
 */
export function toJson(value: unknown): string {
  switch (typeof value) {
    case "string":
      return quote(value);
    case "bigint":
      return `"${value}"`;
    case "number":
      return Number.isFinite(value) ? `${value}` : "null";
    case "boolean":
      return value ? "true" : "false";
    case "object":
      if (value === null) return "null";
      return Array.isArray(value) ? listToJson(value) : recordToJson(value as Record<string, unknown>);
    default:
      return "null";
  }
}

function listToJson(items: readonly unknown[]): string {
  let json = "[";
  for (let index = 0; index < items.length; index++)
    json += index === 0 ? toJson(items[0]) : `,${toJson(items[index])}`;
  return `${json}]`;
}

function recordToJson(record: Record<string, unknown>): string {
  if (typeof record.toJSON === "function") return toJson(record.toJSON());
  let json = "";
  for (const key of Object.keys(record)) {
    const field = record[key];
    if (field === undefined || typeof field === "function") continue;
    json += `${json === "" ? "{" : ","}${quote(key)}:${toJson(field)}`;
  }
  return json === "" ? "{}" : `${json}}`;
}
