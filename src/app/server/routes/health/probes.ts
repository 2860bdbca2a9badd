import { z } from "zod";
import type { Access } from "../../access.js";
import type { Api, App } from "../../api.js";
import { problemsOf } from "./status.js";

const open = { tags: ["daemon"], security: [] };

const readySchema = z.object({
  ready: z.boolean(),
  problems: z.array(z.string()).optional().describe("Given to those who may read the metrics"),
});

/** What a supervisor asks. None of it is rate-limited, so that a busy API cannot get the daemon restarted. */
export function probeRoutes(app: App, api: Api, access: Access): void {
  app.get(
    "/health",
    {
      schema: {
        ...open,
        summary: "See whether the process is up. Restart it if this fails",
        response: { 200: z.object({ status: z.literal("ok") }) },
      },
    },
    async () => ({ status: "ok" as const }),
  );

  app.get(
    "/ready",
    {
      schema: {
        ...open,
        summary:
          "See whether it can work: 503 while the store or an RPC is away or a source has halted, but not for a pause",
        response: { 200: readySchema, 503: readySchema },
      },
    },
    async ({ headers }, reply) => {
      const problems = problemsOf(api);
      const ready = problems.length === 0;
      return reply.code(ready ? 200 : 503).send({ ready, ...(access.mayInspect(headers) && { problems }) });
    },
  );
}
