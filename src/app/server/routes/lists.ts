import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { z } from "zod";
import { breathe } from "../../../base/breathe.js";
import { inPieces } from "../../../base/in-pieces.js";
import { formatAddress } from "../../../chain/xdr/address.js";
import { AddressSet, unpack } from "../../../decode/matching/address-set.js";
import { ListStore } from "../../../store/watch/list-store.js";
import { listOf as addressesIn, readAddress, readList } from "../../../watch/lists/read-list.js";
import { idSchema } from "../../../watch/monitors/monitor-schema.js";
import { writePlan } from "../../engine/apply/write-plan.js";
import { wholeList } from "../../engine/lists/list-steps.js";
import type { DesiredState } from "../../engine/resources/desired-state.js";
import { parseBody } from "../../engine/resources/stored-body.js";
import { type Api, type App, currentDesiredState } from "../api.js";
import { notFound, Refusal, refuseIfInUse } from "../refusal.js";
import { checkedByHandler } from "../request-input.js";
import { listOf, nameSchema } from "../schemas/envelope.js";
import { listBodySchema, listEditedSchema, listEditSchema, listedSchema, listSchema } from "../schemas/lists.js";
import { answers } from "./route-options.js";

const TAG = "lists";
/** Each that a monitor uses is in every replica's memory. */
const MAX_LISTS = 100;
const MAX_FILE_BYTES = 256 * 1024 * 1024;

const params = z.object({ id: idSchema });
const memberParams = z.object({ id: idSchema, address: nameSchema });
const onlyIfNew = z.looseObject({
  "if-none-match": z
    .literal("*")
    .optional()
    .describe("With `*`, a list that exists is not replaced, and the answer is 412"),
});
const NONE = new AddressSet();

async function* limited(upload: IncomingMessage): AsyncGenerator<string> {
  let length = 0;
  // The connection has to outlive a refusal, for the answer to be sent on it.
  for await (const chunk of upload.setEncoding("utf8").iterator({ destroyOnReturn: false })) {
    length += chunk.length;
    if (length > MAX_FILE_BYTES) throw new Refusal(413, "too_large", "A list's file may have 256 MiB");
    yield chunk;
  }
}

async function* linesOf(packed: Buffer): AsyncGenerator<string> {
  for (const piece of inPieces(unpack(packed), 1_000)) {
    yield piece.map((address) => `${formatAddress(address)}\n`).join("");
    await breathe();
  }
}

function assertExists({ listed }: DesiredState, id: string): void {
  if (!Object.hasOwn(listed.lists, id)) throw notFound(`list ${id}`);
}

function wholeListRoutes(app: App, { daemon }: Api): void {
  const { lists, database, logger } = daemon.context;
  const view = async (desired: DesiredState, id: string) => {
    assertExists(desired, id);
    return { id, size: (await new ListStore(database).head(id))?.size ?? 0, declared: desired.declares("lists", id) };
  };
  const declaredIn = (id: string, hint: string) =>
    new Refusal(409, "read_only", `The list ${id} is declared in the config file`, hint);

  app.get("/lists", answers(TAG, "List the lists", listOf(listSchema)), async () => {
    const desired = await currentDesiredState(daemon);
    return { items: await Promise.all(Object.keys(desired.listed.lists).map((id) => view(desired, id))) };
  });

  app.get("/lists/:id", answers(TAG, "Read a list's size", listSchema, { params }), async ({ params: { id } }) =>
    view(await currentDesiredState(daemon), id),
  );

  const text = { description: "One address a line", content: { "text/plain": { schema: z.unknown() } } };
  app.get(
    "/lists/:id/addresses",
    answers(TAG, "Download a list", text, { params }),
    async ({ params: { id } }, reply) => {
      assertExists(await currentDesiredState(daemon), id);
      const copy = Buffer.from((await lists.current(id)).packed);
      return reply.type("text/plain; charset=utf-8").send(Readable.from(linesOf(copy)));
    },
  );

  void app.register(async (uploads: App) => {
    uploads.addContentTypeParser(["text/plain", "text/csv"], (_request: unknown, upload: IncomingMessage) =>
      readList(limited(upload), "The body"),
    );
    const summary = "Create or replace a list, from JSON or from a file sent as text/plain or text/csv";
    const options = {
      ...answers(TAG, summary, listSchema, { params, headers: onlyIfNew, body: listBodySchema }),
      validatorCompiler: checkedByHandler,
    };
    uploads.put("/lists/:id", options, async (request) => {
      const { id } = parseBody(params, request.params);
      const body: unknown = request.body;
      const addresses =
        body instanceof AddressSet ? body : addressesIn(parseBody(listBodySchema, body).addresses, "addresses");
      const { config } = daemon.desired;
      const declared = Object.hasOwn(config.lists, id) ? config.lists[id] : undefined;
      const assertNew = (exists: boolean) => {
        if (!exists || request.headers["if-none-match"] !== "*") return;
        throw new Refusal(412, "already_exists", `There is already a list ${id}`);
      };
      assertNew(declared !== undefined);
      if (declared?.size)
        throw declaredIn(id, "Add and remove addresses, or edit its file and send the daemon SIGHUP.");
      const hasRoom = ({ listed }: DesiredState) => {
        assertNew(Object.hasOwn(listed.lists, id));
        if (Object.hasOwn(listed.lists, id) || Object.keys(listed.lists).length < MAX_LISTS) return;
        throw new Refusal(409, "too_many", `The API makes at most ${MAX_LISTS} lists`);
      };
      if (declared) await writePlan(database, { steps: [wholeList(id, addresses)] });
      else await daemon.change({ kind: "lists", id, body: {}, addresses }, hasRoom);
      logger.info({ list: id, size: addresses.size }, "Stored through the API");
      return view(await currentDesiredState(daemon), id);
    });
  });

  const deleting = { schema: { tags: [TAG], summary: "Delete a list", params, response: { 204: z.null() } } };
  app.delete("/lists/:id", deleting, async ({ params: { id } }, reply) => {
    if (daemon.desired.declares("lists", id)) throw declaredIn(id, "Edit the file, and send the daemon SIGHUP.");
    const change = { kind: "lists", id, body: undefined } as const;
    await daemon.change(change, (desired) => assertExists(desired, id)).catch(refuseIfInUse(`list ${id}`));
    logger.info({ list: id }, "Deleted through the API");
    return reply.code(204).send(null);
  });
}

function memberRoutes(app: App, { daemon }: Api): void {
  const { lists } = daemon.context;
  const edit = async (id: string, { add = NONE, remove = NONE }) => {
    assertExists(await currentDesiredState(daemon), id);
    return lists.edit(id, { add, remove });
  };
  const only = (address: string) => {
    const one = new AddressSet();
    one.add(readAddress(address));
    return one;
  };
  const ofMember = { params: memberParams };

  app.post(
    "/lists/:id",
    answers(TAG, "Add and remove addresses", listEditedSchema, { params, body: listEditSchema }),
    ({ params: { id }, body }) =>
      edit(id, { add: addressesIn(body.add, "add"), remove: addressesIn(body.remove, "remove") }),
  );

  app.get(
    "/lists/:id/:address",
    answers(TAG, "Ask whether an address is listed", listedSchema, ofMember),
    async ({ params: given }) => {
      assertExists(await currentDesiredState(daemon), given.id);
      const address = readAddress(given.address);
      const text = formatAddress(address);
      if (!(await lists.current(given.id)).has(address)) throw notFound(`address ${text} on the list ${given.id}`);
      return { list: given.id, address: text };
    },
  );

  app.put(
    "/lists/:id/:address",
    answers(TAG, "Add an address", listEditedSchema, ofMember),
    async ({ params: { id, address } }) => edit(id, { add: only(address) }),
  );

  app.delete(
    "/lists/:id/:address",
    answers(TAG, "Remove an address", listEditedSchema, ofMember),
    async ({ params: { id, address } }) => edit(id, { remove: only(address) }),
  );
}

export function listRoutes(app: App, api: Api): void {
  wholeListRoutes(app, api);
  memberRoutes(app, api);
}
