import { z } from "zod";
import { assetEvents } from "../../../decode/catalogs/stellar-asset.js";
import { callable } from "../../../decode/specs/asset-spec.js";
import { declarationsOf } from "../../../decode/specs/declarations.js";
import type { Param } from "../../../decode/specs/spec.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import { type Api, type App, networkNamed, whileAwaited } from "../api.js";
import { importFrom } from "../contract-spec.js";
import { networkView } from "../network-view.js";
import { invalid } from "../refusal.js";
import { idParams, listOf, nameSchema, pageOf, pageQuery } from "../schemas/envelope.js";
import { contractSchema, gapSchema, networkSchema } from "../schemas/networks.js";

const tags = ["networks"];

const skipSchema = z.strictObject({
  to: z
    .union([z.int().min(1).max(0xffffffff), z.literal("tip", "must be a ledger's number, without quotes")])
    .describe('The next ledger to read. "tip" is refused'),
});

const named = (params: readonly Param[]) => params.map(({ name, type }) => ({ name, type }));

export function networkRoutes(app: App, { daemon, calls }: Api): void {
  const one = { tags, params: idParams, response: { 200: networkSchema } };

  app.get(
    "/networks",
    { schema: { tags, summary: "List the networks", response: { 200: listOf(networkSchema) } } },
    async () => ({ items: [...daemon.networks.values()].map((network) => networkView(network, calls)) }),
  );

  app.get("/networks/:id", { schema: { ...one, summary: "Read a network" } }, async ({ params }) =>
    networkView(networkNamed(daemon, params.id), calls),
  );

  const commands = [
    ["pause", "Stop reading ledgers, on every replica"],
    ["resume", "Go on reading ledgers"],
  ] as const;
  for (const [command, summary] of commands) {
    app.post(`/networks/:id/${command}`, { schema: { ...one, summary } }, async ({ params }) => {
      const network = networkNamed(daemon, params.id);
      await network.monitors.source[command]();
      daemon.context.logger.info({ network: params.id, command }, "Commanded through the API");
      return networkView(network, calls);
    });
  }

  app.post(
    "/networks/:id/skip",
    { schema: { ...one, summary: "Pass over ledgers while paused", body: skipSchema, response: { 200: gapSchema } } },
    async ({ params, body: { to } }) => {
      const network = networkNamed(daemon, params.id);
      if (to !== "tip") return network.monitors.source.skip(to);
      // A skip discards data, and a pool's nodes differ on the tip.
      await network.context.tip.current(AbortSignal.timeout(2_000)).catch(() => "the last one seen will do");
      const { tip } = networkView(network, calls);
      const seen = tip === undefined ? "No ledger has been seen yet." : `The last ledger seen is ${tip}.`;
      throw invalid("this source cannot report a confirmed tip", `${seen} Give the ledger as a number.`);
    },
  );

  app.get(
    "/gaps",
    {
      schema: {
        tags,
        summary: "List the ledgers that were never read",
        querystring: pageQuery({ network: nameSchema.optional() }),
        response: { 200: pageOf(gapSchema) },
      },
    },
    ({ query }) => sourceStore(daemon.context.database).gaps(query),
  );

  app.get(
    "/networks/:id/contracts/:contractId",
    {
      schema: {
        tags,
        summary: "Look up what a contract declares, storing nothing",
        params: idParams.extend({ contractId: nameSchema.trim() }),
        response: { 200: contractSchema },
      },
    },
    async ({ params: { id, contractId } }, reply) => {
      const { spec, input, wasmHash, ledger } = await importFrom(
        networkNamed(daemon, id),
        contractId,
        whileAwaited(reply),
      );
      const events = "catalog" in spec ? assetEvents : spec.events;
      return {
        network: id,
        contractId,
        wasmHash,
        ledger,
        spec: input,
        declarations: declarationsOf(spec),
        events: events.map(({ name, schema, params }) => ({ name, schema, params: named(params) })),
        functions: (callable(spec)?.functions ?? []).map(({ name, params }) => ({ name, params: named(params) })),
      };
    },
  );
}
