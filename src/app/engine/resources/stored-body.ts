// A stored body was checked by the release and the program that wrote it, and these may ask for more.
import { z } from "zod";
import { InputError, SiderealError } from "../../../base/errors.js";
import { CATALOGS, loadSpec } from "../../../decode/specs/load-spec.js";
import { specInputSchema } from "../../../decode/specs/spec-schema.js";
import { type SinkConfig, sinkSchema } from "../../../notify/sinks/sink-schema.js";
import { monitorSchema } from "../../../watch/monitors/monitor-schema.js";
import { parseWorker, workerConfigSchema } from "../../../workers/definition/worker-schema.js";
import { backstopSchema, configSchema } from "../../config/config-schema.js";
import { configError } from "../../config/document.js";
import { parseWith } from "../../config/mistakes.js";
import { keyOf, type ResourceName } from "./resources.js";

/** The sinks that a daemon can open, where those are not just the built-in ones. */
export interface SinkSupport {
  /** The types that an embedding program adds. */
  readonly extraTypes: readonly string[];
  /** Opens a sink and closes it again. */
  tryOpening(id: string, sink: SinkConfig): Promise<void>;
}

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

async function checkSink(id: string, body: unknown, support: SinkSupport | undefined) {
  const isExtra = support?.extraTypes.includes(Object(body).type);
  const schema = isExtra ? configSchema(support?.extraTypes).shape.sinks.unwrap().valueType : sinkSchema;
  const sink: SinkConfig = parseBody(schema, body);
  await support?.tryOpening(id, sink).catch((cause: unknown) => {
    if (cause instanceof SiderealError) throw cause;
    // Another program's message may quote the settings, which hold credentials.
    throw new InputError("invalid_sink", `The sink type ${sink.type} cannot open it with these settings`);
  });
  return sink;
}

async function checked({ kind, id }: ResourceName, body: unknown, sinks: SinkSupport | undefined): Promise<unknown> {
  if (body === null) throw new InputError("invalid_resource", "what the store has of it cannot be read");
  if (kind === "specs") return checkSpec(id, body);
  if (kind === "sinks") return checkSink(id, body, sinks);
  parseBody(z.looseObject({ [keyOf(kind)]: z.literal(id) }), body);
  if (kind === "monitors") return parseBody(monitorSchema, body);
  return kind === "workers" ? parseWorker(parseBody(workerConfigSchema, body)) : parseBody(backstopSchema, body);
}

/** Checks a stored body by itself, as it would be checked if it were written today. */
export function checkStoredBody(name: ResourceName, body: unknown, sinks?: SinkSupport): Promise<CheckedBody> {
  return checked(name, body, sinks).then(
    (value) => ({ ok: true, body: value }),
    (error: unknown) => ({ ok: false, error }),
  );
}
