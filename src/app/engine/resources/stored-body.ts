// A stored body was checked by the release and the program that wrote it, and these may ask for more.

import { z } from "zod";
import { InputError } from "../../../base/errors.js";
import { CATALOGS, loadSpec } from "../../../decode/specs/load-spec.js";
import { specInputSchema } from "../../../decode/specs/spec-schema.js";
import { type CustomSinks, tryOpening } from "../../../notify/outbox/route.js";
import { type SinkConfig, sinkSchema } from "../../../notify/sinks/sink-schema.js";
import { monitorSchema } from "../../../watch/monitors/monitor-schema.js";
import { parseWorker, workerConfigSchema } from "../../../workers/definition/worker-schema.js";
import { backstopSchema, configSchema } from "../../config/config-schema.js";
import { configError } from "../../config/document.js";
import { parseWith } from "../../config/mistakes.js";
import { keyOf, type ResourceName } from "./resources.js";

export type CheckedBody =
  { readonly ok: true; readonly body: unknown } | { readonly ok: false; readonly error: unknown };

/** Words a mistake as it would be in a config. */
export function parseBody<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const parsed = parseWith(schema, body);
  if (!parsed.ok) throw configError(parsed.mistakes);
  return parsed.value;
}

async function checkSpec(id: string, body: unknown) {
  if (CATALOGS.some((name) => name === id.toLowerCase()))
    throw new InputError("invalid_spec", `id: ${id} is the name of a catalog`);
  const spec = parseBody(specInputSchema, body);
  await loadSpec(spec);
  return spec;
}

async function checkSink(body: unknown, types: CustomSinks | undefined) {
  const extraTypes = Object.keys(types ?? {});
  const isExtra = extraTypes.includes(Object(body).type);
  const schema = isExtra ? configSchema(extraTypes).shape.sinks.unwrap().valueType : sinkSchema;
  const sink: SinkConfig = parseBody(schema, body);
  // The daemon opens all its sinks at once, so a stored one is first tried by itself.
  if (types) await tryOpening(sink, types);
  return sink;
}

async function checked({ kind, id }: ResourceName, body: unknown, sinks: CustomSinks | undefined): Promise<unknown> {
  if (body === null) throw new InputError("invalid_resource", "what the store has of it cannot be read");
  if (kind === "specs") return checkSpec(id, body);
  if (kind === "lists") return body;
  if (kind === "sinks") return checkSink(body, sinks);
  parseBody(z.looseObject({ [keyOf(kind)]: z.literal(id) }), body);
  if (kind === "monitors") return parseBody(monitorSchema, body);
  return kind === "workers" ? parseWorker(parseBody(workerConfigSchema, body)) : parseBody(backstopSchema, body);
}

/** Checks a stored body by itself, as it would be checked if it were written today. */
export function checkStoredBody(name: ResourceName, body: unknown, sinks?: CustomSinks): Promise<CheckedBody> {
  return checked(name, body, sinks).then(
    (value) => ({ ok: true, body: value }),
    (error: unknown) => ({ ok: false, error }),
  );
}
