import { setTimeout as delay } from "node:timers/promises";
import type { Logger } from "../../base/logger.js";
import type { CustomSinks } from "../../notify/outbox/route.js";
import type { Sandbox } from "../../sandbox/index.js";
import { DEFAULT_SCORE_CONFIG } from "../../verify/scores/score.js";
import { storedRecords } from "../cli/proof/stored-record.js";
import type { Daemon } from "../engine/daemon.js";
import { launch } from "../engine/run.js";
import { buildManifest, manifestAsYaml } from "../manifest/write-manifest.js";
import { RECEIVER_URL, startReceiver } from "./receiver.js";
import type { DemoRecord } from "./records.js";
import { NETWORK, type Stage } from "./stage.js";

/** In ledgers from the start. After the last the story begins again. */
const PLOT = { outageStarts: 26, outageEnds: 40, scored: 120 };
const LONGEST_WAIT_MS = 3_000;

export interface StoryOptions {
  sandbox: Sandbox;
  stage: Stage;
  store: string;
  port: number;
  ledgers: number;
  ledgerMs: number;
  logger: Logger;
  signal: AbortSignal;
  print: (record: DemoRecord) => void;
  narrate: (text: string) => void;
  /** Is given all that an outsider needs beside the ledgers, whenever that changes. */
  publish?: ((manifest: string) => void) | undefined;
}

function relay({ context: { events } }: Daemon, print: StoryOptions["print"]): void {
  events.on("matches", (_network, matches) => {
    for (const { subscriptionId: monitor, occurrence } of matches) print({ type: "match", monitor, occurrence });
  });
  events.on("submission", (report) => print({ type: "submission", ...report }));
  events.on("verdict", (_network, verdict) => verdict.status !== "pending" && print({ type: "verdict", ...verdict }));
}

/**
 * Waits until the daemons have acted on the latest ledger. The story counts in ledgers, and so stays the same on a
 * slow machine and at any pace.
 */
async function untilLevel(sandbox: Sandbox, daemons: readonly Daemon[], sentBefore: number): Promise<void> {
  const { sequence } = sandbox.latest;
  const networks = daemons.flatMap((daemon) => [...daemon.networks.values()]);
  const isDone = () =>
    networks.some(({ monitors }) => monitors.source.status().cursor === sequence) &&
    networks.every(({ workers: { runner, verifier, anchors } }) => {
      const sending = runner.status().inFlight > 0 || anchors.keeper?.doneThrough !== sequence;
      return verifier.status().through === sequence && (!sending || sandbox.node.count("sendTransaction") > sentBefore);
    });
  for (const deadline = performance.now() + LONGEST_WAIT_MS; !isDone() && performance.now() < deadline; )
    await delay(2);
}

/** Two daemons on one store: the payroll's operator, who has an outage, and a backstop that serves the dashboard. */
export async function tellStory(options: StoryOptions): Promise<void> {
  const { sandbox, print } = options;
  const receiver = await startReceiver((body) => print({ type: "received", ledger: sandbox.latest.sequence, body }));
  await runDaemons(options, receiver.sinks).finally(receiver.stop);
}

async function runDaemons(options: StoryOptions, sinks: CustomSinks): Promise<void> {
  const { sandbox, stage, store, port, ledgers, ledgerMs, logger, signal, print, narrate, publish } = options;
  const withKey = (secret: string) => ({ env: { SIDEREAL_OPERATOR_SECRET: secret }, logger, components: { sinks } });
  // It starts first, and so reads the source: matches are counted by the daemon that finds them.
  const serving = { ...stage.config(store, "backstop"), server: { port } };
  const backstop = await launch(serving, withKey(stage.backstopOperator.secret()), { demoReceiver: RECEIVER_URL });
  const engines = [backstop];
  try {
    relay(backstop.daemon, print);
    await untilLevel(sandbox, [backstop.daemon], 0);
    const operator = await launch(stage.config(store, "operator"), withKey(stage.operator.secret()));
    engines.push(operator);
    relay(operator.daemon, print);
    narrate(`A payroll falls due every 5 ledgers on a local sandbox. Dashboard: ${backstop.url}`);

    const { database } = backstop.daemon.context;
    let published: string | undefined;
    const publishManifest = async () => {
      const networks = new Map([[NETWORK, { passphrase: sandbox.networkPassphrase }]]);
      const sources = { networks, workers: backstop.daemon.desired.resources.workers, logs: [], database };
      const manifest = manifestAsYaml(await buildManifest(sources, (known) => known));
      if (manifest !== published) publish?.(manifest);
      published = manifest;
    };

    const printScore = async () => {
      const { sequence: ledger, closeTime } = sandbox.latest;
      const asOf = closeTime * 1000;
      for (const { card, assessment } of await storedRecords(database, NETWORK, DEFAULT_SCORE_CONFIG, {
        asOfMs: asOf,
      })) {
        print({ type: "score", ledger, ...card, ...assessment });
      }
    };

    for (let step = 1; step <= ledgers && !signal.aborted; step++) {
      const paced = delay(ledgerMs, undefined, { signal }).catch(() => "stopping");
      const sent = sandbox.node.count("sendTransaction");
      await stage.addTraffic(step);
      await sandbox.closeLedger();
      await untilLevel(sandbox, [operator.daemon, backstop.daemon], sent);
      if (publish) await publishManifest();
      const scene = step % PLOT.scored;
      if (scene === PLOT.outageStarts) {
        narrate("The operator's worker goes down. The backstop steps in once a window's grace has run out.");
        await operator.reload(stage.config(store, "away"));
      } else if (scene === PLOT.outageEnds) {
        narrate("The operator's worker is back.");
        await operator.reload(stage.config(store, "operator"));
      }
      if (scene === 0 || step === ledgers) await printScore();
      if (step < ledgers) await paced;
    }
  } finally {
    await Promise.all(engines.map((engine) => engine.stop()));
  }
}
