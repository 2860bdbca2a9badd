import { z } from "zod";
import type { Api, App } from "../api.js";
import { concernSchema, MAX_CONCERNS, subjectKindSchema } from "../schemas/concerns.js";
import { filterSchema, listOf } from "../schemas/envelope.js";
import { answers } from "./route-options.js";

const filters = z.strictObject({
  kind: subjectKindSchema.optional().describe("Only those about this kind of subject"),
  id: filterSchema.describe("Only those about the subject with this id"),
});

const listSchema = listOf(concernSchema).extend({
  total: z.int().describe(`How many there are. \`items\` has the gravest ${MAX_CONCERNS}`),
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
}
