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
import { filterSchema, idParams, listOf, nameSchema } from "../schemas/envelope.js";
import { contractSchema, gapSchema, networkSchema } from "../schemas/networks.js";
import { answers, lists } from "./route-options.js";

const TAG = "networks";

const skipSchema = z.strictObject({
  to: z
    .union([z.int().min(1).max(0xffffffff), z.literal("tip", "must be a ledger's number, without quotes")])
    .describe('The next ledger to read. "tip" is refused'),
});

const named = (params: readonly Param[]) => params.map(({ name, type }) => ({ name, type }));

export function networkRoutes(app: App, { daemon, calls }: Api): void {
  const one = { params: idParams };

  app.get("/networks", answers(TAG, "List the networks", listOf(networkSchema)), async () => ({
    items: [...daemon.networks.values()].map((network) => networkView(network, calls)),
  }));

  app.get("/networks/:id", answers(TAG, "Read a network", networkSchema, one), async ({ params }) =>
    networkView(networkNamed(daemon, params.id), calls),
  );

  const commands = [
    ["pause", "Stop reading ledgers, on every replica"],
    ["resume", "Go on reading ledgers"],
  ] as const;
  for (const [command, summary] of commands) {
    app.post(`/networks/:id/${command}`, answers(TAG, summary, networkSchema, one), async ({ params }) => {
      const network = networkNamed(daemon, params.id);
      await network.monitors.source[command]();
      daemon.context.logger.info({ network: params.id, command }, "Commanded through the API");
      return networkView(network, calls);
    });
  }

  app.post(
    "/networks/:id/skip",
    answers(TAG, "Pass over ledgers while paused", gapSchema, { ...one, body: skipSchema }),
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
    lists(TAG, "List the ledgers that were never read", gapSchema, { network: filterSchema }),
    ({ query }) => sourceStore(daemon.context.database).gaps(query),
  );

  const contractParams = idParams.extend({ contractId: nameSchema.trim() });
  app.get(
    "/networks/:id/contracts/:contractId",
    answers(TAG, "Look up what a contract declares, storing nothing", contractSchema, { params: contractParams }),
    async ({ params: { id, contractId } }, reply) => {
      const network = networkNamed(daemon, id);
      const { spec, input, wasmHash, ledger } = await importFrom(network, contractId, whileAwaited(reply));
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
