import { z } from "zod";
import type { Api, App } from "../../api.js";
import { concernSchema, MAX_CONCERNS, subjectKindSchema } from "../../schemas/concerns.js";
import { filterSchema, listOf } from "../../schemas/envelope.js";
import { answers } from "../route-options.js";

const filters = z.strictObject({
  kind: subjectKindSchema.optional().describe("Only those about this kind of subject"),
  id: filterSchema.describe("Only those about the subject with this id"),
});

const listSchema = listOf(concernSchema).extend({
  total: z.int().describe(`How many there are. \`items\` has the gravest ${MAX_CONCERNS}`),
});

const acknowledgeBody = z
  .strictObject({
    ids: z.array(z.string().max(1_000)).min(1).max(MAX_CONCERNS).optional().describe("The concerns to acknowledge"),
    all: z.literal(true).optional().describe("Instead of `ids`: every one that is `acknowledgeable`"),
  })
  .refine(({ ids, all }) => (ids === undefined) !== (all === undefined), "Give either ids or all");

const acknowledgedSchema = z.object({
  acknowledged: z.array(z.string()).describe("The ids of those that were taken off the list"),
});

export function concernRoutes(app: App, { daemon }: Api): void {
  app.get(
    "/concerns",
    answers("daemon", "List what is wrong, the gravest first", listSchema, { querystring: filters }),
    async ({ query: { kind, id } }) => {
      const all = await daemon.concerns();
      const asked = all.filter(
        ({ subject }) => subject.kind === (kind ?? subject.kind) && subject.id === (id ?? subject.id),
      );
      return { items: asked.slice(0, MAX_CONCERNS), total: asked.length };
    },
  );

  app.post(
    "/concerns/acknowledge",
    answers("daemon", "Take past losses off the list, until there is a new one", acknowledgedSchema, {
      body: acknowledgeBody,
    }),
    async ({ body: { ids } }) => {
      const acknowledged = await daemon.concernList.acknowledge(ids);
      daemon.context.logger.info({ count: acknowledged.length, ids }, "Concerns were acknowledged");
      return { acknowledged };
    },
  );
}
