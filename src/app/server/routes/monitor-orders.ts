import { z } from "zod";
import { untilAborted } from "../../../base/until-aborted.js";
import { ReplayStore } from "../../../store/watch/replay-store.js";
import { durationSchema, secondsIn } from "../../../watch/conditions/condition-schema.js";
import { isMutedAt, type Monitor, monitorSchema } from "../../../watch/monitors/monitor-schema.js";
import type { Daemon } from "../../engine/daemon.js";
import { giveOrder } from "../../engine/monitors/give-order.js";
import { MonitorPlan } from "../../engine/monitors/monitor-plan.js";
import type { Step } from "../../engine/plan/plan.js";
import { presentTime } from "../../engine/replays/request-replay.js";
import type { DesiredState } from "../../engine/resources/desired-state.js";
import { type Api, type App, currentDesiredState, limitedTo, whileAwaited } from "../api.js";
import { RPC_PATIENCE_MS } from "../contract-spec.js";
import { invalid, notFound, Refusal, rpcTooSlow } from "../refusal.js";
import { idParams } from "../schemas/envelope.js";
import { monitorViewSchema } from "../schemas/resources.js";
import { ledgerTime, monitorViewer } from "../views/monitor-view.js";
import { answers } from "./route-options.js";

const words = z.string().trim().min(1).max(1_000).optional();
const orderBody = z.strictObject({ by: words.describe("Who gives the order"), reason: words.describe("Why") });

const muteBody = orderBody
  .extend({
    for: durationSchema.optional().describe("How long it lasts, from 1s to 90d. With no `until` either, it has no end"),
    until: monitorSchema.shape.mutedUntil.describe("Instead of `for`: when it ends, in ledger time"),
  })
  .refine((body) => body.for === undefined || body.until === undefined, "Give either for or until");

const resumeBody = z.strictObject({
  catchUp: z
    .boolean()
    .default(true)
    .describe("Replays the ledgers of the pause. With false, the notice `monitor.unmatched` names them"),
});

function listedMonitor({ listed }: DesiredState, id: string): Monitor {
  const monitor = listed.monitors.find((each) => each.id === id);
  if (!monitor) throw notFound(`monitor ${id}`);
  return monitor;
}

/** The stored definition without a key that would keep the monitor paused or muted. */
function definitionWithout(desired: DesiredState, id: string, key: "paused" | "mutedUntil"): object {
  const stored = desired.storedBody({ kind: "monitors", id });
  if (stored !== undefined) return { ...stored, [key]: undefined };
  const hint = `Take ${key} out of the file, and send the daemon SIGHUP.`;
  throw new Refusal(409, "read_only", `The config file sets ${key} for the monitor ${id}`, hint);
}

function catchUpStep({ id: monitor, network }: Monitor, catchUp: boolean): Step {
  const mark = { network, mark: "catchUp", monitor } as const;
  return { write: (transaction) => new ReplayStore(transaction).setMark(mark, catchUp ? 0 : undefined) };
}

/**
 * A paused monitor is not compiled, and one from the config file that no longer compiles would stop its network. Nor
 * does it keep the source at the tip, where its pause is to end.
 */
async function prepareToResume(daemon: Daemon, { resources }: DesiredState, id: string, awaited: AbortSignal) {
  const monitor = resources.monitors.find((each) => each.id === id);
  const network = monitor && daemon.networks.get(monitor.network);
  if (!network) return;
  const signal = limitedTo(RPC_PATIENCE_MS, daemon.context.clock, awaited);
  const input = { monitors: [{ ...monitor, paused: false }], specs: resources.specs };
  const compiling = MonitorPlan.compile(network.context, input, network.monitors.plan);
  const ready = compiling.then(() => network.monitors.rouse());
  await untilAborted(ready, signal).catch((error: unknown) => Promise.reject(signal.aborted ? rpcTooSlow : error));
}

export function monitorOrderRoutes(app: App, { daemon }: Api): void {
  const { clock, logger } = daemon.context;
  const route = <Body extends z.ZodType>(summary: string, body: Body) =>
    answers("monitors", summary, monitorViewSchema, { params: idParams, body });
  type Decision = Awaited<ReturnType<Parameters<typeof giveOrder>[2]>>;
  const give = async (
    order: string,
    id: string,
    decide: (monitor: Monitor, desired: DesiredState) => Promise<Decision>,
  ) => {
    await giveOrder(daemon, id, (desired) => decide(listedMonitor(desired, id), desired));
    logger.warn({ monitor: id, order }, "A monitor was given an order");
    const desired = await currentDesiredState(daemon);
    const view = (await monitorViewer(daemon, desired))(listedMonitor(desired, id));
    return { ...view, readOnly: desired.declares("monitors", id) };
  };

  app.post("/monitors/:id/pause", route("Stop matching ledgers for a monitor", orderBody), ({ params: { id }, body }) =>
    give("pause", id, async (_monitor, desired) => ({
      control: { paused: desired.controlOf(id)?.paused ?? { ...body, at: clock.date() } },
    })),
  );

  app.post("/monitors/:id/resume", route("End a monitor's pause", resumeBody), ({ params: { id }, body }, reply) =>
    give("resume", id, async (monitor, desired) => {
      if (!desired.asItRuns(monitor).paused) return { control: {} };
      const definition = monitor.paused ? definitionWithout(desired, id, "paused") : undefined;
      await prepareToResume(daemon, desired, id, whileAwaited(reply));
      return { control: { paused: undefined }, definition, steps: [catchUpStep(monitor, body.catchUp)] };
    }),
  );

  app.post(
    "/monitors/:id/mute",
    route("List a monitor's alerts, and send none", muteBody),
    ({ params: { id }, body }) =>
      give("mute", id, async ({ network }) => {
        const { for: length, until: given, ...order } = body;
        const now = presentTime({ clock, tip: daemon.networks.get(network)?.context.tip });
        const endMs = length ? (now + secondsIn(length)) * 1000 : given && Date.parse(given);
        if (given && !isMutedAt({ mutedUntil: given }, ledgerTime(daemon, network))) throw invalid("until: has passed");
        // A time zone can push the last day of the year 9999 beyond what the format holds.
        const until = endMs && endMs < Date.parse("9999-01-01") ? new Date(endMs).toISOString() : undefined;
        return { control: { muted: { ...order, at: clock.date(), until } } };
      }),
  );

  app.post("/monitors/:id/unmute", route("End a monitor's mute", z.strictObject({})), ({ params: { id } }) =>
    give("unmute", id, async (monitor, desired) => {
      const isDefined = isMutedAt(monitor, ledgerTime(daemon, monitor.network));
      const definition = isDefined ? definitionWithout(desired, id, "mutedUntil") : undefined;
      return { control: { muted: undefined }, definition };
    }),
  );
}
