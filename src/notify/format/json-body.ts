// A webhook's `body`. Its structure is fixed when the config loads, and only its strings are templates. They are
// filled in before the whole is written as JSON, so no text can end a string or add a member.

import { printable } from "../../base/printable.js";
import { STRING } from "../../decode/specs/spec.js";
import { incidentOf } from "../outbox/incidents.js";
import { ALARM, alarmMessage, type Body, MATCH, type Message, RESOLVED } from "../outbox/message.js";
import { createPresenter, type Presenter } from "./presenter.js";
import { rendererOf, type Values } from "./template.js";
import { type Names, type UnknownName, unknownNames } from "./template-names.js";

const MAX_LENGTH = 16_000;
const MAX_DEPTH = 20;

/** Only this form places a value as it is. Otherwise the chain could turn what was meant as text into an object. */
const WHOLE_VALUE = /^\{\{\s*json\s+([^\s{}]+)\s*\}\}$/;
const LONE_TAG = /^\{\{+[^{}]*\}\}+$/;

/** What a body can name in every alert. */
const BODY_NAMES: Names = Object.fromEntries(
  ["alertId", "incident", "resolved", "message", "text", "data"].map((name) => [name, STRING]),
);

/** The names that tell a resolution from its alarm, and those that tell what a notice is about. */
const TELL_OF_RESOLUTION = ["summary", "text", "type", "resolved"];
const TELL_OF_NOTICE = ["summary", "text", "type", "message", "data"];

type Path = readonly (string | number)[];

export interface BodyMistake extends UnknownName {
  readonly path: Path;
}

/** The setting as data, whether it was given so or as JSON text. Undefined if it is neither an object nor a list. */
export function parseJsonBody(setting: unknown): object | undefined {
  try {
    const body: unknown = typeof setting === "string" ? JSON.parse(setting) : setting;
    return typeof body === "object" && body !== null ? body : undefined;
  } catch {
    return undefined;
  }
}

/** Every value in a body, outer ones first. It goes no deeper than it is read. */
function* valuesIn(value: unknown, path: Path = []): Generator<{ value: unknown; path: Path }> {
  yield { value, path };
  if (typeof value !== "object" || value === null) return;
  for (const [key, member] of Object.entries(value)) {
    yield* valuesIn(member, [...path, Array.isArray(value) ? Number(key) : key]);
  }
}

function formMistake(value: unknown, path: Path): string | undefined {
  if (path.length > MAX_DEPTH) return `is nested more than ${MAX_DEPTH} deep`;
  // YAML reads an unquoted {{summary}} as a mapping whose key is a mapping.
  if (/^\{|\{\{/.test(String(path.at(-1)))) return 'a key cannot hold a tag. Put a tag in quotes, as in "{{summary}}"';
  if (typeof value === "string") {
    const isMisplaced = /\{\{\s*json\s/.test(value) && !WHOLE_VALUE.test(value);
    return isMisplaced ? "{{json name}} must be the whole string. Within text, write {{name}}" : undefined;
  }
  if (typeof value === "number") {
    return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? undefined : "is not a number that JSON keeps. Put it in quotes";
  }
  // YAML's sets, dates and bytes are objects too, and would be sent as {}.
  const isPlain = value === null || Array.isArray(value) || Object.prototype.toString.call(value) === "[object Object]";
  return isPlain || typeof value === "boolean" || value === undefined ? undefined : "is not a JSON value";
}

/** What is wrong with a body, where its alerts have these names. Nothing is read past a fault of form. */
export function bodyMistakes(setting: unknown, names: Names): BodyMistake[] {
  const body = parseJsonBody(setting);
  if (!body) {
    const message = 'must be keys and values, a list, or valid JSON of one with each tag in quotes: "{{summary}}"';
    return [{ name: "", path: [], message }];
  }
  const mistakes: BodyMistake[] = [];
  let length = 0;
  for (const { value, path } of valuesIn(body)) {
    length += String(path.at(-1) ?? "").length + (typeof value === "string" ? value.length : 1);
    if (length > MAX_LENGTH) return [{ name: "", path: [], message: `is longer than ${MAX_LENGTH} characters` }];
    const message = formMistake(value, path);
    if (message) return [{ name: "", path, message }];
    if (typeof value !== "string") continue;
    const unknown = unknownNames(value.replace(WHOLE_VALUE, "{{$1}}"), { ...names, ...BODY_NAMES });
    mistakes.push(...unknown.map((mistake) => ({ ...mistake, path })));
  }
  return mistakes;
}

function mapStrings(value: unknown, fill: (source: string) => unknown): unknown {
  if (typeof value === "string") return fill(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, fill));
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, mapStrings(member, fill)]));
}

function valueAt(values: Values, name: string): unknown {
  const memberOf = (owner: unknown, step: string): unknown =>
    Object.hasOwn(Object(owner), step) ? Object(owner)[step] : undefined;
  return name.split(".").reduce(memberOf, values);
}

function valuesOf(message: Message, present: Presenter): Values {
  const { text, values } = present(message);
  const { key, action, severity } = incidentOf(message);
  const summary = printable(String(values.summary));
  const { data } = JSON.parse(message.body) as Body;
  const added = { alertId: message.id, incident: key, resolved: action === "resolve", severity, summary, text, data };
  return { message: summary, ...values, ...added };
}

/** The JSON to send. Undefined for a notice or a resolution that this body would not show for what it is. */
export function fillJsonBody(body: object, message: Message, present: Presenter): string | undefined {
  const values = valuesOf(message, present);
  const render = rendererOf(values, (text) => text);
  const used = new Set<string>();
  const filled = mapStrings(body, (source) => {
    const [, whole] = WHOLE_VALUE.exec(source) ?? [];
    if (whole !== undefined) {
      used.add(whole);
      return valueAt(values, whole) ?? null;
    }
    const rendered = render(source);
    if (message.type === MATCH || !rendered.lacksValue) {
      for (const name of rendered.used) used.add(name);
      return rendered.text;
    }
    // The string was written for matches. A sentence can say something else, but a field for an address must not.
    if (LONE_TAG.test(source)) return null;
    used.add("summary");
    return values.summary;
  });
  const isAlarmOrMatch = message.type === MATCH || message.type === ALARM;
  const telling = message.type === RESOLVED ? TELL_OF_RESOLUTION : TELL_OF_NOTICE;
  return isAlarmOrMatch || telling.some((name) => used.has(name)) ? JSON.stringify(filled) : undefined;
}

/** Whether a body shows that an alarm is over. */
export function showsResolutions(body: object): boolean {
  const data = {
    monitor: "m",
    network: "n",
    condition: "read",
    raisedIn: 1,
    ledger: 2,
    result: 0,
    message: "",
  } as const;
  const present = createPresenter({ passphraseOf: () => undefined, decimalsOf: () => undefined });
  return fillJsonBody(body, alarmMessage(RESOLVED, data, 0), present) !== undefined;
}
