import type { FastifyReply } from "fastify";
import { z } from "zod";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import { idSchema } from "../../../watch/monitors/monitor-schema.js";
import type { DesiredState } from "../../engine/resources/desired-state.js";
import { byId, keyOf, RESOURCE_KINDS } from "../../engine/resources/resources.js";
import { type Api, type App, currentDesiredState, limitedTo, whileAwaited } from "../api.js";
import { RPC_PATIENCE_MS } from "../contract-spec.js";
import { invalid, isBadReference, notFound, Refusal, refuseIfInUse, rpcTooSlow } from "../refusal.js";
import { checkedByHandler } from "../request-input.js";
import { type Fields, KINDS } from "../resource-kinds.js";
import { idParams, listOf } from "../schemas/envelope.js";
import { answers } from "./route-options.js";

const MAX_OF_A_KIND = 10_000;

const conditional = z.looseObject({
  "if-match": z
    .string()
    .optional()
    .describe("The `ETag` that came with the resource. If it has been changed since, the answer is 412"),
});

const discarding = z.object({
  discard: z
    .enum(["true", "false"])
    .optional()
    .describe("With true, its queued alerts and dead letters are dropped too"),
});

/** The column of the outbox that names a resource of this kind. */
const QUEUE_KEYS: Partial<Record<keyof typeof KINDS, "stream" | "sink">> = { monitors: "stream", sinks: "sink" };

/** Without what an answer adds, so that one can be edited and sent back. */
function fieldsOf(body: unknown): Fields {
  if (typeof body !== "object" || body === null || Array.isArray(body)) throw invalid("The body must be a JSON object");
  return Object.fromEntries(Object.entries(body).filter(([key]) => key !== "readOnly" && key !== "status"));
}

function idOf(key: string, body: Fields): string {
  const id = idSchema.safeParse(body[key]);
  if (id.success) return id.data;
  throw invalid(`${key}: ${body[key] === undefined ? "is missing" : id.error.issues[0]?.message}`);
}

function routesOf(app: App, api: Api, kind: keyof typeof KINDS): void {
  const { daemon } = api;
  const { noun, body, view } = KINDS[kind];
  const key = keyOf(kind);
  const tags = [kind];

  const isReadOnly = (desired: DesiredState, id: string) => desired.storedBody({ kind, id }) === undefined;
  const tagOf = (desired: DesiredState, id: string) => `"${desired.versionOf({ kind, id })}"`;
  const show = async (desired: DesiredState, only?: string) => {
    const viewOf = await KINDS[kind].viewer(daemon, desired);
    const chosen = [...byId(desired.listed, kind)].filter(([id]) => id === (only ?? id));
    return chosen.map(([id, body]) => ({ ...viewOf(body as never, id), readOnly: isReadOnly(desired, id) }));
  };
  const showOne = async (id: string, reply: FastifyReply) => {
    const desired = await currentDesiredState(daemon);
    const [found] = await show(desired, id);
    if (!found) throw notFound(`${noun} ${id}`);
    // The tag is the definition's, so a cache must not take it for the status's.
    if (!found.readOnly) reply.headers({ etag: tagOf(desired, id), "cache-control": "no-store" });
    return found;
  };
  const isNew = (id: string) => (desired: DesiredState) => {
    const known = byId(desired.listed, kind);
    if (known.has(id)) throw new Refusal(409, "already_exists", `There is already a ${noun} ${id}`);
    if (known.size >= MAX_OF_A_KIND)
      throw new Refusal(409, "too_many", `The API makes at most ${MAX_OF_A_KIND} ${kind}`);
  };
  const assertUnchanged = (desired: DesiredState, id: string, ifMatch: string) => {
    // A proxy that compresses answers marks their tags as weak.
    const tags = ifMatch.split(",").map((tag) => tag.trim().replace(/^W\//, ""));
    if (tags.includes("*") || tags.includes(tagOf(desired, id))) return;
    const hint = "Read it again, and make your change to that version.";
    throw new Refusal(412, "changed_meanwhile", `The ${noun} ${id} has been changed since you read it`, hint);
  };
  const isEditable =
    (id: string, ifMatch = "*") =>
    (desired: DesiredState) => {
      if (!byId(desired.listed, kind).has(id)) throw notFound(`${noun} ${id}`);
      if (!isReadOnly(desired, id)) return assertUnchanged(desired, id, ifMatch);
      if (!desired.declares(kind, id)) {
        throw new Refusal(409, "read_only", `The ${noun} ${id} comes from a backstop's manifestUrl`);
      }
      const hint = "Edit the file, and send the daemon SIGHUP.";
      throw new Refusal(409, "read_only", `The ${noun} ${id} is declared in the config file`, hint);
    };
  /** The precondition is tested early to spare the RPC, and again with the write, which another replica may race. */
  const write = async (
    id: string,
    fields: Fields,
    precondition: (before: DesiredState) => void,
    reply: FastifyReply,
  ) => {
    const desired = await currentDesiredState(daemon);
    precondition(desired);
    const writing = { ...api, resources: desired.listed, signal: whileAwaited(reply) };
    const accepted = await KINDS[kind].accept(fields, writing);
    // A monitor's check reads its contracts' specs, and the pool would try a node that hangs for minutes.
    const checking = kind === "monitors" ? limitedTo(RPC_PATIENCE_MS, daemon.context.clock, writing.signal) : undefined;
    await daemon.change({ kind, id, body: accepted }, precondition, checking).catch((error: unknown) => {
      if (checking?.aborted && error === checking.reason) throw rpcTooSlow;
      // Its hint is for a config file that drops something.
      throw isBadReference(error) ? invalid(error.message) : error;
    });
    daemon.context.logger.info({ kind, id }, "Stored through the API");
    return showOne(id, reply);
  };

  // The list of workers has filters and pages, and a route of its own.
  if (kind !== "workers") {
    app.get(`/${kind}`, answers(kind, `List the ${kind}`, listOf(view)), async () => ({
      items: await show(await currentDesiredState(daemon)),
    }));
  }

  app.get(`/${kind}/:id`, answers(kind, `Read a ${noun}`, view, { params: idParams }), ({ params }, reply) =>
    showOne(params.id, reply),
  );

  app.post(
    `/${kind}`,
    {
      schema: { tags, summary: `Create a ${noun}`, body, response: { 201: view } },
      validatorCompiler: checkedByHandler,
    },
    async (request, reply) => {
      const fields = fieldsOf(request.body);
      const id = idOf(key, fields);
      const created = await write(id, fields, isNew(id), reply);
      return reply.code(201).header("location", `/v1/${kind}/${id}`).send(created);
    },
  );

  app.put(
    `/${kind}/:id`,
    {
      ...answers(kind, `Replace a ${noun}`, view, { params: idParams, headers: conditional, body }),
      validatorCompiler: checkedByHandler,
    },
    async ({ params: { id }, body: given, headers }, reply) => {
      const fields = { [key]: id, ...fieldsOf(given) };
      if (fields[key] !== id) throw invalid(`${key}: differs from the URL's. A ${noun} cannot be renamed`);
      return write(id, fields, isEditable(id, headers["if-match"]), reply);
    },
  );

  const queueKey = QUEUE_KEYS[kind];
  const deleting = { params: idParams, headers: conditional, ...(queueKey && { querystring: discarding }) };
  app.delete(
    `/${kind}/:id`,
    { schema: { tags, summary: `Delete a ${noun}`, ...deleting, response: { 204: z.null() } } },
    async ({ params: { id }, headers, query }, reply) => {
      const precondition = isEditable(id, headers["if-match"]);
      await daemon.change({ kind, id, body: undefined }, precondition).catch(refuseIfInUse(`${noun} ${id}`));
      if (queueKey && Object(query).discard === "true") {
        const outbox = new OutboxStore(daemon.context.database);
        // In this order, since a pending alert can become a dead letter meanwhile.
        for (const state of ["pending", "dead"] as const) await outbox.discard(state, { [queueKey]: id });
      }
      daemon.context.logger.info({ kind, id }, "Deleted through the API");
      return reply.code(204).send(null);
    },
  );
}

export function resourceRoutes(app: App, api: Api): void {
  for (const kind of RESOURCE_KINDS) if (kind !== "lists") routesOf(app, api, kind);
}
