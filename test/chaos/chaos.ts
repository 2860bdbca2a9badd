import { writeFileSync } from "node:fs";
import { availableParallelism, loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { parse } from "yaml";
import { checkAnchors } from "./audit/anchors.js";
import { checkCalls } from "./audit/calls.js";
import type { Finding } from "./audit/terms.js";
import { Uptime } from "./audit/uptime.js";
import { checkMisses, checkVerdicts, countStatuses } from "./audit/verdicts.js";
import { checkCoverage, checkFees, checkMatches } from "./check.js";
import { CLAIM_LEASES, type FaultKind, Faults } from "./faults.js";
import { Installation, type InstallationOptions, type Meddler } from "./installation.js";
import { attend } from "./operator.js";
import { Random } from "./random.js";
import { until } from "./until.js";

export interface ChaosOptions extends InstallationOptions {
  /** The faults are spread over this many. More close until the last fault is over. */
  ledgers: number;
  ledgerMs: number;
  /** While there are faults. */
  leaseMs: number;
  faults: Partial<Record<FaultKind, number>>;
  /** How long the replicas get to catch up once the faults stop. */
  recoveryMs: number;
  /** How often the source's holder is killed at default settings, afterwards. */
  takeovers: number;
  /** Whether the windows that open during the takeovers must be fired too. A dead claim then lasts 30 s. */
  recoverAgain?: boolean;
  compareVerdicts: boolean;
  /** Counts less of a replica's time as up while other work crowds the machine. */
  allowForLoad?: boolean;
  say?: (line: string) => void;
}

const TAKEOVER_LIMIT_MS = 15_000;
const CALM_LEDGER_MS = 300;
const SLOWEST_LEDGER_MS = 600;
/** With more windows than this unfired, the chain slows down. */
const BACKLOG = 15;
/** Longer than a transaction is valid, so that a straggler has had its chance to make a repeat. */
const LEDGERS_OF_CALM = 22;
/** What a run puts on each core of a small machine by itself. */
const OWN_LOAD_A_CORE = 2;
const RPC_TIMEOUT_MS = 2_000;
/** Time for two transactions to expire, and for a third to land. */
const LEDGERS_UP = 60;

/**
 * Closes ledgers as fast as the replicas follow, so that a busy machine slows the chain too, with bursts of empty ones.
 * Gives the function that stops it.
 */
function runChain(installation: Installation, seed: number, pace: { ledgerMs: number; bursts: boolean }) {
  const { stage } = installation;
  const random = new Random(seed, "traffic");
  let closing = true;
  const closed = (async () => {
    while (closing) {
      await stage.closeLedger(random);
      const burst = random.percent(25) ? random.between(1, 10) : 0;
      const owed = stage.backlog().length;
      for (let left = pace.bursts && owed <= BACKLOG ? burst : 0; left > 0; left--) await stage.closeQuietLedger();
      const leastMs = owed > 2 * BACKLOG ? Math.max(pace.ledgerMs, SLOWEST_LEDGER_MS / 2) : pace.ledgerMs;
      await Promise.all([delay(leastMs), until(() => installation.keepingUp(), SLOWEST_LEDGER_MS, 10)]);
    }
  })();
  return () => {
    closing = false;
    return closed;
  };
}

/** A window answers for a miss once a replica has been up for long enough to outwait two dead claims and a request. */
function recordUptime(installation: Installation, { leaseMs, allowForLoad }: ChaosOptions): Uptime {
  const uptime = new Uptime({ ledgers: LEDGERS_UP, ms: 2 * CLAIM_LEASES * leaseMs + RPC_TIMEOUT_MS });
  let upSince: number | undefined;
  installation.stage.sandbox.onLedger(({ sequence }) => {
    const isUp = installation.isUp();
    const share = allowForLoad ? Math.min(1, (OWN_LOAD_A_CORE * availableParallelism()) / loadavg()[0]) : 1;
    if (isUp && upSince)
      uptime.add(sequence, { ms: (Date.now() - upSince) * share, except: installation.stranded.workers() });
    upSince = isUp ? Date.now() : undefined;
  });
  return uptime;
}

/** Waits for everything up to the present ledger to be delivered and fired. Gives that ledger. */
async function recovery({ stage, inbox }: Installation, limitMs: number) {
  const { chain, terms, sandbox } = stage;
  const through = sandbox.latest.sequence;
  const check = () => [checkMatches(chain, inbox.log, terms, through), checkCalls(stage, through)];
  const outstanding = ({ kind }: Finding) => kind === "match lost" || kind === "window unfired";
  await until(() => !check().some(({ findings }) => findings.some(outstanding)), limitMs, 250);
  const calm = sandbox.latest.sequence + LEDGERS_OF_CALM;
  await until(() => sandbox.latest.sequence >= calm, limitMs);
  return through;
}

async function storm(installation: Installation, { seed, ledgers, leaseMs, faults, say }: ChaosOptions) {
  const { sandbox } = installation.stage;
  const plan = new Random(seed, "plan");
  const deck = plan.shuffled(Object.entries(faults).flatMap(([kind, count]) => Array(count).fill(kind)));
  const first = sandbox.latest.sequence;
  const flaky = new Random(seed, "receiver");
  const failAtRandom: Meddler = ({ step }) =>
    step === "webhook" && flaky.percent(10) ? { reaction: flaky.pick([500, "reset", "lose-answer"] as const) } : {};
  installation.meddlers.add(failAtRandom);

  const harm = new Faults(installation, leaseMs);
  const done: Partial<Record<FaultKind, number>> = {};
  const underWay: Promise<void>[] = [];
  for (const [index, kind] of deck.entries()) {
    const at = first + ((index + plan.between(0, 99) / 100) * ledgers) / deck.length;
    await until(() => sandbox.latest.sequence >= at, Infinity);
    say?.(`ledger ${sandbox.latest.sequence}, fault ${index + 1} of ${deck.length}: ${kind}`);
    const struck: Promise<boolean> = harm[kind](new Random(seed, `fault ${index}`));
    underWay.push(struck.then((hit) => void (done[kind] = (done[kind] ?? 0) + Number(hit))));
  }
  await Promise.all([...underWay, until(() => sandbox.latest.sequence >= first + ledgers, Infinity)]);
  installation.meddlers.delete(failAtRandom);
  return done;
}

/** From the kill until the receiver has a match that the dead replica cannot have seen. It stays dead meanwhile. */
async function takeover(installation: Installation): Promise<number> {
  const { inbox, stage } = installation;
  const matchAfter = (ledger: number) => inbox.log.find(({ body }) => body.data.occurrence?.block.number > ledger);
  const live = stage.sandbox.latest.sequence;
  await until(() => matchAfter(live), 2 * TAKEOVER_LIMIT_MS);
  const holder = await until(() => installation.holder(), TAKEOVER_LIMIT_MS);
  if (!holder) return Infinity;
  const killedAt = Date.now();
  await holder.kill();
  const unseen = stage.sandbox.latest.sequence;
  const arrival = await until(() => matchAfter(unseen), 2 * TAKEOVER_LIMIT_MS, 100);
  holder.start();
  return (arrival?.at ?? Infinity) - killedAt;
}

/** Verifies as an outsider would, from the manifest and the export. The chain has stopped. */
async function compareVerdicts(installation: Installation, { directory, recoveryMs }: ChaosOptions) {
  const { stage, exportDir, replicas } = installation;
  const manifest = join(directory, "manifest.yaml");
  const published = await installation.sidereal("manifest", "--config", replicas[0].configPath);
  writeFileSync(manifest, published);
  const printed = await installation.sidereal("verify", exportDir, "--manifest", manifest, "--format", "jsonl");
  const records = printed.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  const { findings: ofAnchors, anchors } = checkAnchors(stage, parse(published), records);
  const verified = records.map(({ basis: _basis, coverage: _coverage, ...verdict }) => verdict);
  const compare = async () => {
    const stored = (await stage.rows("select verdict from window_verdicts")).map((row) => JSON.parse(row.verdict));
    return checkVerdicts(stage, stored, verified);
  };
  const isLevel = async () => (await compare()).every(({ kind }) => kind !== "verdict differs");
  await until(isLevel, recoveryMs, 250);
  return { findings: [...(await compare()), ...ofAnchors], verified, anchors };
}

/** Runs replicas through the faults, lets them recover, and reports what the checker finds. */
export async function chaos(options: ChaosOptions) {
  const { seed, ledgerMs, leaseMs, recoveryMs, say } = options;
  const installation = await Installation.create(options);
  const { chain, terms } = installation.stage;
  let stopChain = async () => {};
  let stopAttending = async () => {};
  try {
    await installation.deploy({ leaseMs, timeoutMs: RPC_TIMEOUT_MS });
    const uptime = recordUptime(installation, options);
    stopAttending = attend(installation);
    const pace = { ledgerMs: CALM_LEDGER_MS, bursts: false };
    stopChain = runChain(installation, seed, pace);
    // So that the first terms are anchored in time, and each edit needs an anchor of its own.
    await until(() => chain.anchors.length > 0, recoveryMs);
    Object.assign(pace, { ledgerMs, bursts: true });
    const faults = await storm(installation, options);
    const ledgersWithFaults = chain.ledgers.length;
    say?.("The faults are over");
    pace.bursts = false;
    await installation.allRunning();
    let through = await recovery(installation, recoveryMs);

    say?.("The recovery is over");
    // A takeover is timed by the next match, so every ledger has one.
    pace.ledgerMs = CALM_LEDGER_MS;
    installation.stage.alwaysMatching = true;
    const takeoversMs: number[] = [];
    while (takeoversMs.length < options.takeovers) {
      await (takeoversMs.length === 0 ? installation.deploy() : installation.allRunning());
      takeoversMs.push(await takeover(installation));
      say?.(`The source was taken over in ${takeoversMs.at(-1)} ms`);
    }
    if (options.recoverAgain) through = await recovery(installation, recoveryMs);
    await stopChain();
    await stopAttending();
    const proof = options.compareVerdicts ? await compareVerdicts(installation, options) : undefined;

    // Alerts need no more ledgers, so all of them are owed. A window from after the recovery may still be open.
    const delivered = () => checkMatches(chain, installation.inbox.log, terms, Infinity);
    await until(() => delivered().findings.length === 0, recoveryMs, 100);
    const { findings: ofMatches, ...matches } = delivered();
    const { findings: ofCalls, ...calls } = checkCalls(installation.stage, through);
    const { findings: ofFees, highestFee } = checkFees(chain, terms);
    const misses = proof && checkMisses(installation.stage, proof.verified, uptime, { through, fromTurn: true });
    const late = takeoversMs.filter((ms) => ms > TAKEOVER_LIMIT_MS);
    const findings: Finding[] = [
      ...checkCoverage(chain, terms),
      ...ofMatches,
      ...ofCalls,
      ...ofFees,
      ...(proof?.findings ?? []),
      ...(misses?.findings ?? []),
      ...late.map((ms) => ({ kind: "takeover too slow", detail: `${ms} ms` })),
      ...installation.replicas.flatMap(({ misdeeds }) => misdeeds.map((detail) => ({ kind: "process", detail }))),
    ];
    const { refused } = installation.inbox;
    const verdicts = proof && countStatuses(proof.verified);
    const ofWindows = { ...calls, highestFee, verdicts, anchors: proof?.anchors, honestWhileUp: misses?.honestWhileUp };
    return { findings, ledgersWithFaults, faults, ...matches, refused, ...ofWindows, takeoversMs };
  } finally {
    await stopChain();
    await stopAttending();
    await installation.remove();
  }
}
