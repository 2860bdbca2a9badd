import { z } from "zod";
import { configSchema } from "../../src/app/config/config-schema.js";
import { factsOf, formsOf, itemOf, membersOf, type Schema, valueOf } from "./json-schema.js";
import { code, type Entry, type Section, sentence } from "./markdown.js";

/** `sidereal manifest` writes these, and nobody edits what is inside them. */
const NOT_OPENED = ["logs", "revisions"];

interface Key {
  readonly name: string;
  readonly schema: Schema;
  readonly isRequired: boolean;
}

/** The maps that a key holds, whether itself, as a list's items or by name, and the path that leads into them. */
function inside(path: string, schema: Schema): { path: string; forms: Schema[] } {
  const [item, value] = [itemOf(schema), valueOf(schema)];
  if (item) return inside(`${path}[]`, item);
  if (value) return inside(`${path}.NAME`, value);
  return { path, forms: formsOf(schema).filter(({ properties }) => properties) };
}

/** The key whose fixed value tells the forms apart, as a sink's `type` does. */
function tagOf(forms: readonly Schema[]): string | undefined {
  const fixedIn = (form: Schema) => membersOf(form).find(([, member]) => member.const !== undefined)?.[0];
  return forms.length > 1 ? forms.map(fixedIn).reduce((tag, other) => (tag === other ? tag : undefined)) : undefined;
}

/** The keys of all the forms, each once. One is required only if no form does without it. */
function keysOf(forms: readonly Schema[]): Key[] {
  const members = [...new Map(forms.flatMap(membersOf))];
  const isRequired = (name: string) => forms.every(({ required }) => required?.includes(name));
  return members.map(([name, schema]) => ({ name, schema, isRequired: isRequired(name) }));
}

function entryOf({ name, schema, isRequired }: Key, prefix = ""): Entry {
  return { name: prefix + name, facts: factsOf(schema, isRequired), description: schema.description };
}

/** A section with these keys and those below them, and then one for each tagged form that they hold. */
function sectionsOf(heading: string, path: string, keys: readonly Key[], opening: string[] = []): Section[] {
  const entries: Entry[] = [];
  const later: Section[] = [];
  const add = (key: Key, prefix: string) => {
    entries.push(entryOf(key, prefix));
    if (NOT_OPENED.includes(key.name)) return;
    const held = inside(prefix + key.name, key.schema);
    const tag = tagOf(held.forms);
    if (tag) later.push(...taggedSections(`${path}.${held.path}`, tag, held.forms));
    else for (const below of keysOf(held.forms)) add(below, `${held.path}.`);
  };
  for (const key of keys) add(key, "");
  return [{ heading, opening, entries }, ...later];
}

function taggedSections(path: string, tag: string, forms: readonly Schema[], shared: readonly Key[] = []): Section[] {
  return forms.flatMap((form) => {
    const keys = keysOf([form]).filter(({ name }) => !shared.some((key) => key.name === name));
    const { const: value, description } = keys.find(({ name }) => name === tag)?.schema ?? {};
    const own = keys.filter(({ name }) => name !== tag);
    const opening = description ? [sentence(description)] : [];
    return sectionsOf(`#### ${code(path)} with ${code(`${tag}: ${String(value)}`)}`, path, own, opening);
  });
}

function sectionsUnder({ name, schema }: Key): Section[] {
  const { path, forms } = inside(name, schema);
  if (forms.length === 0 || NOT_OPENED.includes(name)) return [];
  const heading = `### ${code(path)}`;
  const tag = tagOf(forms);
  if (!tag) return sectionsOf(heading, path, keysOf(forms));
  const isInAll = (key: Key) => forms.every(({ properties }) => properties && key.name in properties);
  const shared = keysOf(forms).filter((key) => key.name !== tag && isInAll(key));
  return [...sectionsOf(heading, path, shared), ...taggedSections(path, tag, forms, shared)];
}

export function configSections(): Section[] {
  const keys = keysOf([z.toJSONSchema(configSchema(), { io: "input", unrepresentable: "any" })]);
  return [{ heading: "### The top level", entries: keys.map((key) => entryOf(key)) }, ...keys.flatMap(sectionsUnder)];
}
