import { factsOf, formsOf, membersOf, type Schema } from "./json-schema.js";
import { code, codeList, type Entry, type Section, sentence } from "./markdown.js";

interface Payload {
  readonly content?: Record<string, { schema: Schema }>;
}

interface Operation {
  readonly tags?: readonly string[];
  readonly summary?: string;
  readonly description?: string;
  readonly parameters?: readonly {
    name: string;
    in: string;
    required?: boolean;
    description?: string;
    schema: Schema;
  }[];
  readonly requestBody?: Payload;
  readonly responses: Record<string, Payload>;
}

export interface OpenApiDocument {
  readonly paths: Record<string, Record<string, Operation>>;
}

/** The page's introduction explains these once. */
const PAGING = ["limit", "before"];
/** Writing one of these takes what the config takes. */
const AS_IN_CONFIG = /^\/v1\/(sinks|monitors|workers|backstops)(\/{id})?$/;
/** A larger answer is left to the served document. */
const MOST_ANSWER_MEMBERS = 3;
const LONGEST_REPEATED = 50;

const jsonOf = (payload?: Payload) => payload?.content?.["application/json"]?.schema ?? {};

function inputText(name: string, schema: Schema, isRequired?: boolean, description = schema.description): string {
  // Nearly all are text of a bounded length, which is not worth a reader's time.
  const facts = factsOf(schema, isRequired).filter(
    (fact) => !/^(text|map|list|integer from \d)( up to .*)?$/.test(fact),
  );
  const meaning = description?.replace(/^[A-Z](?![A-Z])/, (first) => first.toLowerCase());
  const notes = meaning ? [...facts, meaning] : facts;
  return code(name) + (notes.length > 0 ? ` (${notes.join("; ")})` : "");
}

/** `explained` holds the inputs of the routes before. A long one that recurs is only named. */
function inputsOf(path: string, { parameters = [], requestBody }: Operation, explained: Set<string>): string[] {
  const isPaged = parameters.some(({ name }) => name === "before");
  const given = (place: string) =>
    parameters
      .filter((parameter) => parameter.in === place && !(isPaged && PAGING.includes(parameter.name)))
      .map(({ name, schema, required, description }) => inputText(name, schema, required, description));
  const members = formsOf(jsonOf(requestBody)).flatMap((form) =>
    membersOf(form).map(([name, schema]) => inputText(name, schema, form.required?.includes(name))),
  );
  const body = requestBody && AS_IN_CONFIG.test(path) ? ["as in the config"] : [...new Set(members)];
  const places = Object.entries({ Query: given("query"), Headers: given("header"), Body: body });
  const listed = places.filter(([, inputs]) => inputs.length > 0);
  const once = (text: string) => {
    if (explained.has(text)) return `${text.split(" ")[0]} (as above)`;
    if (text.length > LONGEST_REPEATED) explained.add(text);
    return text;
  };
  return [
    ...(isPaged ? ["Paged"] : []),
    ...listed.map(([place, inputs]) => `${place}: ${inputs.map(once).join(", ")}`),
  ];
}

/** Nothing for a plain 200, or for a list. */
function answerOf({ responses }: Operation): string[] {
  const [status = ""] = Object.keys(responses);
  const names = membersOf(jsonOf(responses[status])).map(([name]) => name);
  const isBrief = names.length > 0 && names.length <= MOST_ANSWER_MEMBERS && !names.includes("items");
  const parts = [status === "200" ? "" : status, isBrief ? codeList(names) : ""].filter(Boolean);
  return parts.length > 0 ? [`Answers ${parts.join(" with ")}`] : [];
}

export function apiSections({ paths }: OpenApiDocument): Section[] {
  const routes = Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, operation]) => ({
      path,
      method,
      operation,
      tag: operation.tags?.[0] ?? "other",
    })),
  );
  const explained = new Set<string>();
  const entryOf = ({ path, method, operation }: (typeof routes)[number]): Entry => ({
    name: `${method.toUpperCase()} ${path}`,
    description: operation.summary,
    details: [operation.description ?? "", ...inputsOf(path, operation, explained), ...answerOf(operation)],
  });
  return [...new Set(routes.map(({ tag }) => tag))].map((tag) => ({
    heading: `### ${sentence(tag).slice(0, -1)}`,
    entries: routes.filter((route) => route.tag === tag).map(entryOf),
  }));
}
