import type { FastifyReply } from "fastify";
import { z } from "zod";
import { untilAborted } from "../../../base/until-aborted.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import { giveOrder } from "../../engine/apply/give-order.js";
import type { Daemon } from "../../engine/daemon.js";
import { MonitorPlan } from "../../engine/monitors/monitor-plan.js";
import {
  muteSchema,
  type Ordered,
  pauseSchema,
  planMute,
  planPause,
  planResume,
  planUnmute,
  resumeSchema,
} from "../../engine/plan/monitor-orders.js";
import type { Step } from "../../engine/plan/plan.js";
import type { DesiredState } from "../../engine/resources/desired-state.js";
import { type Api, type App, currentDesiredState, limitedTo, whileAwaited } from "../api.js";
import { RPC_PATIENCE_MS } from "../contract-spec.js";
import { notFound, rpcTooSlow } from "../refusal.js";
import { idParams } from "../schemas/envelope.js";
import { monitorViewSchema } from "../schemas/resources.js";
import { monitorViewer } from "../views/monitor-view.js";
import { answers } from "./route-options.js";

function listedMonitor({ listed }: DesiredState, id: string): Monitor {
  const monitor = listed.monitors.find((each) => each.id === id);
  if (!monitor) throw notFound(`monitor ${id}`);
  return monitor;
}

/** Also brings the source to the tip, where the pause is to end. A paused monitor does not keep it there. */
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

function orderedIn(daemon: Daemon, desired: DesiredState, id: string, reply: FastifyReply): Ordered {
  const monitor = listedMonitor(desired, id);
  return {
    monitor,
    isInFile: desired.declares("monitors", id),
    desired,
    clock: daemon.context.clock,
    closeTime: async () => daemon.networks.get(monitor.network)?.context.tip.latest?.closeTime,
    prepareToResume: () => prepareToResume(daemon, desired, id, whileAwaited(reply)),
  };
}

export function monitorOrderRoutes(app: App, { daemon }: Api): void {
  const { database, events, logger } = daemon.context;
  const route = <Body extends z.ZodType>(summary: string, body: Body) =>
    answers("monitors", summary, monitorViewSchema, { params: idParams, body });
  const giving =
    <Body>(order: string, plan: (ordered: Ordered, body: Body) => Promise<Step[]>) =>
    async ({ params: { id }, body }: { params: { id: string }; body: Body }, reply: FastifyReply) => {
      await giveOrder(database, daemon.desired, (desired) => plan(orderedIn(daemon, desired, id, reply), body));
      events.emit("configOutdated");
      logger.warn({ monitor: id, order }, "A monitor was given an order");
      const desired = await currentDesiredState(daemon);
      const view = (await monitorViewer(daemon, desired))(listedMonitor(desired, id));
      return { ...view, readOnly: desired.declares("monitors", id) };
    };

  app.post(
    "/monitors/:id/pause",
    route("Stop matching ledgers for a monitor", pauseSchema),
    giving("pause", planPause),
  );
  app.post("/monitors/:id/resume", route("End a monitor's pause", resumeSchema), giving("resume", planResume));
  app.post("/monitors/:id/mute", route("List a monitor's alerts, and send none", muteSchema), giving("mute", planMute));
  app.post("/monitors/:id/unmute", route("End a monitor's mute", z.strictObject({})), giving("unmute", planUnmute));
}
