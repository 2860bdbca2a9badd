import type { FastifyReply } from "fastify";
import { z } from "zod";
import { toJson } from "../../../chain/xdr/json.js";
import type { Occurrence } from "../../../decode/occurrence.js";
import { matchMessage } from "../../../notify/outbox/message.js";
import { type Monitor, unsavedMonitorSchema } from "../../../watch/monitors/monitor-schema.js";
import type { Resources } from "../../config/config-schema.js";
import { configError } from "../../config/document.js";
import { referenceMistakes } from "../../config/references.js";
import { sendTest } from "../../engine/sinks/send-test.js";
import { type Api, type App, currentDesiredState, limitedTo, networkNamed, whileAwaited } from "../api.js";
import { withImportedSpec } from "../contract-spec.js";
import { dryRun } from "../dry-run.js";
import { worded } from "../message-view.js";
import { notFound, Refusal } from "../refusal.js";
import { type DryRun, dryRunSchema } from "../schemas/alerts.js";
import { idParams, MAX_PAGE } from "../schemas/envelope.js";
import { sinkTestSchema } from "../schemas/resources.js";
import { answers } from "./route-options.js";

const TIME_LIMIT_MS = 10_000;
/** They share the endpoints' rate limits with the source and the workers. */
const AT_ONCE = 2;
const TESTS_AT_ONCE = 4;

const boundsSchema = z.strictObject({
  ledgers: z.int().min(1).max(1_000).default(100).describe("How far back from the tip"),
  limit: z.int().min(1).max(MAX_PAGE).default(20).describe("How many matches are enough"),
});

const unsavedSchema = boundsSchema.extend({ monitor: unsavedMonitorSchema });

function monitorTrialRoutes(app: App, { daemon }: Api): void {
  let running = 0;

  const run = async (
    given: Monitor,
    resources: Resources,
    bounds: z.output<typeof boundsSchema>,
    reply: FastifyReply,
  ): Promise<DryRun> => {
    if (running >= AT_ONCE) throw new Refusal(429, "too_many_dry_runs", `${AT_ONCE} dry runs are already under way`);
    running++;
    const signal = limitedTo(TIME_LIMIT_MS, daemon.context.clock, whileAwaited(reply));
    try {
      const monitor = await withImportedSpec(daemon, given, resources, signal);
      const { networks } = daemon.desired.config;
      const alone = { ...resources, networks, monitors: [{ ...monitor, notify: [], paused: false }] };
      const mistakes = referenceMistakes(alone).map(({ path, message }) => ({ path: path.slice(2), message }));
      if (mistakes.length > 0) throw configError(mistakes);
      const input = { monitors: alone.monitors, specs: resources.specs };
      const network = networkNamed(daemon, monitor.network);
      const found = await dryRun(network, input, { ...bounds, signal });
      // No monitor has an empty id, so the tokens are asked.
      const unsaved = (match: Occurrence) => matchMessage(monitor.network, "", match);
      if (monitor.decimals === undefined) await daemon.sinks.learnDecimals(found.matches.map(unsaved));
      const matches = found.matches.map((match) => {
        const occurrence = JSON.parse(toJson(match));
        const decimals = monitor.decimals ?? daemon.sinks.decimalsOf("", monitor.network, occurrence);
        return { ...occurrence, ...worded(occurrence, network.context.settings.passphrase, decimals) };
      });
      return { ...found, matches };
    } finally {
      running--;
    }
  };

  app.post(
    "/dry-runs",
    answers("monitors", "Try an unsaved monitor on recent ledgers", dryRunSchema, { body: unsavedSchema }),
    async ({ body }, reply) => run(body.monitor, (await currentDesiredState(daemon)).resources, body, reply),
  );

  app.post(
    "/monitors/:id/dry-run",
    answers("monitors", "Try a monitor on recent ledgers", dryRunSchema, { params: idParams, body: boundsSchema }),
    async ({ params, body }, reply) => {
      const { resources } = await currentDesiredState(daemon);
      const monitor = resources.monitors.find(({ id }) => id === params.id);
      if (!monitor) throw notFound(`monitor ${params.id}`);
      return run(monitor, resources, body, reply);
    },
  );
}

function sinkTestRoute(app: App, { daemon }: Api): void {
  let running = 0;
  const summary = `Send a sink a test message, once and ahead of its queue. At most ${TESTS_AT_ONCE} tests run at a time`;
  app.post(
    "/sinks/:id/test",
    answers("sinks", summary, sinkTestSchema, { params: idParams }),
    async ({ params }, reply) => {
      if (running >= TESTS_AT_ONCE)
        throw new Refusal(429, "too_many_tests", `${TESTS_AT_ONCE} tests are already under way`);
      running++;
      try {
        return await sendTest(daemon.context, await currentDesiredState(daemon), params.id, whileAwaited(reply));
      } finally {
        running--;
      }
    },
  );
}

/** The routes that try something out, and store nothing. */
export function dryRunRoutes(app: App, api: Api): void {
  monitorTrialRoutes(app, api);
  sinkTestRoute(app, api);
}
