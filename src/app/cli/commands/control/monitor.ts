import { type Command, Option } from "commander";
import type { z } from "zod";
import { systemClock } from "../../../../base/clock.js";
import { InputError } from "../../../../base/errors.js";
import { silentLogger } from "../../../../base/logger.js";
import { type Declaration, DeclarationStore } from "../../../../store/app/declaration-store.js";
import type { Database } from "../../../../store/database/database.js";
import { conditionOf } from "../../../../watch/conditions/condition-schema.js";
import { isMutedAt, type Monitor, UNTIL_UNMUTED } from "../../../../watch/monitors/monitor-schema.js";
import type { Config } from "../../../config/config-schema.js";
import { loadConfig } from "../../../config/load-config.js";
import { parseWith, suggestion } from "../../../config/mistakes.js";
import { giveOrder } from "../../../engine/apply/give-order.js";
import { withBuiltIns } from "../../../engine/components.js";
import { connect } from "../../../engine/connect.js";
import { MonitorPlan } from "../../../engine/monitors/monitor-plan.js";
import { rouseSource } from "../../../engine/monitors/rouse-source.js";
import {
  muteSchema,
  type Ordered,
  pauseSchema,
  planMute,
  planPause,
  planResume,
  planUnmute,
} from "../../../engine/plan/monitor-orders.js";
import type { Step } from "../../../engine/plan/plan.js";
import { DesiredState } from "../../../engine/resources/desired-state.js";
import { daemonWith } from "../../../engine/supervise/declaration.js";
import { withPeerMonitors } from "../../../engine/supervise/peer-monitors.js";
import { say } from "../../output/say.js";
import { configOrMistake, type OrderFlags, ordersFor, whoAndWhy, withWhoAndWhy } from "./orders.js";

/** How long a mute waits to hear the ledger's time, before the host's stands in. */
const TIP_PATIENCE_MS = 3_000;

interface Flags extends OrderFlags {
  catchUp: boolean;
  for?: string;
  until?: string;
}

interface Subject {
  readonly database: Database;
  readonly flags: Flags;
  readonly known: DesiredState;
  /** The running daemons whose files have the monitor. Their version of it counts, since a file may have been edited. */
  readonly declaring: readonly Declaration[];
  /** Why the file's monitors could not be read, if they could not. */
  readonly mistake?: InputError;
}

/** The sinks are not read, so that their secrets need not be at hand. To name one would then be a mistake. */
function namingNoSink(config: Config): Config {
  const silent = <Part>(part: Part) => ({ ...part, notify: [] });
  const networks = Object.entries(config.networks).map(([id, settings]) => [id, silent(settings)]);
  return { ...config, networks: Object.fromEntries(networks), monitors: config.monitors.map(silent) };
}

async function subjectOf(database: Database, id: string, flags: Flags): Promise<Subject> {
  const file = await configOrMistake(flags, ["networks", "specs", "lists", "monitors"]);
  const mistake = file instanceof InputError ? file : undefined;
  const config = file instanceof InputError ? await loadConfig(flags.config, { only: [] }) : file;
  const known = await DesiredState.load(database, namingNoSink(config));

  const { declarations } = await new DeclarationStore(database).others("", { running: true });
  const declaring = declarations.filter((each) => each.monitors.some((monitor) => monitor.id === id));
  const isShared = new Set(declarations.map(({ operator }) => operator)).size > 1;
  if (declaring[0] && isShared && !known.declares("monitors", id)) {
    const message = `${id} is declared in the config file of ${daemonWith(declaring[0].operator)}`;
    throw mistake ?? new InputError("not_operator", message, { hint: "Use that daemon's config." });
  }
  return { database, flags, known, declaring, mistake };
}

/** Undefined for a network that the file does not have. */
async function nodeOf({ config }: DesiredState, { network }: Monitor) {
  const settings = Object.hasOwn(config.networks, network) ? config.networks[network] : undefined;
  if (!settings) return undefined;
  return { network, settings, client: (await connect(network, { ...settings, archive: undefined })).client };
}

async function closeTimeOn(desired: DesiredState, monitor: Monitor): Promise<number | undefined> {
  const signal = AbortSignal.timeout(TIP_PATIENCE_MS);
  const asking = nodeOf(desired, monitor).then((node) => node?.client.latest(signal));
  return (await asking.catch(() => undefined))?.closeTime;
}

function orderedIn(desired: DesiredState, id: string, { database, declaring, mistake }: Subject): Ordered {
  const { monitors, specs } = withPeerMonitors(desired.listed, declaring);
  const monitor = monitors.find((each) => each.id === id);
  if (!monitor) {
    const ids = monitors.map((each) => each.id);
    throw mistake ?? new InputError("not_found", `There is no monitor ${id}. ${suggestion(id, ids)}`);
  }
  const isInFile = declaring.length > 0 || desired.declares("monitors", id);
  const isSetAside = !isInFile && !desired.resources.monitors.some((each) => each.id === id);
  const prepareToResume = async () => {
    if (mistake) throw mistake;
    const node = isSetAside ? undefined : await nodeOf(desired, monitor);
    if (!node) return;
    const context = { ...node, database, logger: silentLogger, components: withBuiltIns(desired.config.components) };
    await MonitorPlan.compile(context, { monitors: [{ ...monitor, paused: false }], specs });
    await rouseSource({ ...context, clock: systemClock, askForTip: (signal) => node.client.latest(signal) });
  };
  const closeTime = () => closeTimeOn(desired, monitor);
  return { monitor, isInFile, desired, clock: systemClock, closeTime, prepareToResume };
}

/** Gives the monitor as it runs, before the order and after it. */
async function give(id: string, subject: Subject, plan: (ordered: Ordered) => Promise<Step[]>) {
  const { database, known } = subject;
  const runningIn = (desired: DesiredState) => desired.asItRuns(orderedIn(desired, id, subject).monitor);
  await giveOrder(database, known, (desired) => plan(orderedIn(desired, id, subject)));
  return { before: runningIn(known), after: runningIn(await known.refreshed(database)) };
}

function parseFlags<Order>(schema: z.ZodType<Order>, given: object): Order {
  const result = parseWith(schema, given);
  if (result.ok) return result.value;
  const mistakes = result.mistakes.map(({ path, message }) => `--${path.join()}: ${message}`);
  throw new InputError("invalid_option", mistakes.join("\n"));
}

function sayIfPaused({ id, paused }: Monitor): void {
  if (paused) say(`It is paused, and matches nothing until \`sidereal monitor resume ${id}\`.`);
}

function muteWords({ id, mutedUntil }: Monitor): string {
  const end = mutedUntil === UNTIL_UNMUTED ? `\`sidereal monitor unmute ${id}\`` : mutedUntil;
  return `is muted until ${end}. Its alerts are listed, and not sent.`;
}

export function define(command: Command): void {
  const addOrder = ordersFor(command, "monitor", subjectOf);

  withWhoAndWhy(
    addOrder("pause", "match nothing until it is resumed", async (id, subject) => {
      const order = parseFlags(pauseSchema, whoAndWhy(subject.flags));
      await give(id, subject, (ordered) => planPause(ordered, order));
      say(`${id} is paused, and matches nothing until \`sidereal monitor resume ${id}\`.`);
    }),
  );

  addOrder("resume", "match again, and replay the ledgers of the pause", async (id, subject) => {
    const { catchUp } = subject.flags;
    const { before, after } = await give(id, subject, (ordered) => planResume(ordered, { catchUp }));
    const fate = catchUp ? "are replayed" : "are named in the notice monitor.unmatched, and not replayed";
    const ledgers = conditionOf(after) ? "" : ` The ledgers that it missed ${fate}.`;
    say(before.paused ? `${id} is resumed.${ledgers}` : `${id} was not paused.`);
    if (isMutedAt(after, systemClock.date() / 1000)) say(`It ${muteWords(after)}`);
  }).option("--no-catch-up", "do not replay them; the notice monitor.unmatched names them");

  withWhoAndWhy(
    addOrder("mute", "list its alerts, and send none", async (id, subject) => {
      const { flags } = subject;
      const order = parseFlags(muteSchema, { ...whoAndWhy(flags), for: flags.for, until: flags.until });
      const { after } = await give(id, subject, (ordered) => planMute(ordered, order));
      say(`${id} ${muteWords(after)}`);
    }),
  )
    .option("--for <duration>", "how long, from 1s to 90d (default: until it is unmuted)")
    .addOption(new Option("--until <time>", "when it ends, such as 2027-03-01T12:00:00Z").conflicts("for"));

  addOrder("unmute", "send its alerts again", async (id, subject) => {
    const { before, after } = await give(id, subject, planUnmute);
    const wasMuted = before.mutedUntil !== after.mutedUntil;
    say(wasMuted ? `${id} is unmuted. What it listed meanwhile is not sent.` : `${id} was not muted.`);
    sayIfPaused(after);
  });
}
