import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { checkCalls, checkCoverage, checkMatches, checkVerdicts, type Finding, windowsOf } from "./check.js";
import { type FaultKind, Faults } from "./faults.js";
import { Installation, type InstallationOptions, type Meddler } from "./installation.js";
import { Random } from "./random.js";
import { until } from "./until.js";

export interface ChaosOptions extends InstallationOptions {
  seed: number;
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
  say?: (line: string) => void;
}

const TAKEOVER_LIMIT_MS = 15_000;
const TAKEOVER_LEDGER_MS = 300;
const SLOWEST_LEDGER_MS = 600;
/** With more windows than this unfired, the chain slows down. */
const BACKLOG = 15;
/** Longer than a transaction is valid, so that a straggler has had its chance to make a repeat. */
const LEDGERS_OF_CALM = 22;

/**
 * Closes ledgers as fast as the replicas follow, so that a busy machine slows the chain too, with bursts of empty ones.
 * Gives the function that stops it.
 */
function runChain(installation: Installation, seed: number, pace: { ledgerMs: number; bursts: boolean }) {
  const { stage } = installation;
  const random = new Random(seed, "traffic");
  const calls = () => stage.chain.calls.filter(({ contract }) => contract === stage.terms.target);
  let closing = true;
  const closed = (async () => {
    while (closing) {
      await stage.closeLedger(random);
      const burst = random.percent(25) ? random.between(1, 10) : 0;
      const owed = windowsOf(stage.chain, stage.terms).length - calls().length;
      if (pace.bursts && burst > 0 && owed <= BACKLOG) await stage.sandbox.closeLedgers(burst);
      const leastMs = owed > 2 * BACKLOG ? Math.max(pace.ledgerMs, SLOWEST_LEDGER_MS / 2) : pace.ledgerMs;
      await Promise.all([delay(leastMs), until(() => installation.keepingUp(), SLOWEST_LEDGER_MS, 10)]);
    }
  })();
  return () => {
    closing = false;
    return closed;
  };
}

/** Waits for everything up to the present ledger to be delivered and fired. Gives what the checker says then. */
async function recovery({ stage, inbox }: Installation, limitMs: number) {
  const { chain, terms, sandbox } = stage;
  const through = sandbox.latest.sequence;
  const check = () => [checkMatches(chain, inbox.log, terms, through), checkCalls(chain, terms, through)] as const;
  const outstanding = ({ kind }: Finding) => kind === "match lost" || kind === "window unfired";
  await until(() => !check().some(({ findings }) => findings.some(outstanding)), limitMs, 250);
  const calm = sandbox.latest.sequence + LEDGERS_OF_CALM;
  await until(() => sandbox.latest.sequence >= calm, limitMs);
  return check;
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
async function compareVerdicts(installation: Installation, { command, directory, recoveryMs }: ChaosOptions) {
  const { stage, store, exportDir, replicas } = installation;
  const sidereal = async (...args: string[]) =>
    (await promisify(execFile)(process.execPath, [...command, ...args], { maxBuffer: 2 ** 28 })).stdout;
  const manifest = join(directory, "manifest.yaml");
  writeFileSync(manifest, await sidereal("manifest", "--config", replicas[0].configPath));
  const printed = await sidereal("verify", exportDir, "--config", manifest, "--format", "jsonl");
  const verified = printed.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  const compare = async () => {
    const stored = (await store.rows("select verdict from window_verdicts")).map((row) => JSON.parse(row.verdict));
    return checkVerdicts(stage.chain, stage.terms, stored, verified);
  };
  await until(async () => (await compare()).length === 0, recoveryMs, 250);
  const verdicts: Record<string, number> = {};
  for (const { status } of verified) verdicts[status] = (verdicts[status] ?? 0) + 1;
  return { findings: await compare(), verdicts };
}

/** Runs replicas through the faults, lets them recover, and reports what the checker finds. */
export async function chaos(options: ChaosOptions) {
  const { seed, ledgerMs, leaseMs, recoveryMs, say } = options;
  const installation = await Installation.create(options);
  const { chain, terms } = installation.stage;
  let stopChain = async () => {};
  try {
    await installation.deploy({ leaseMs, timeoutMs: 2_000 });
    const pace = { ledgerMs, bursts: true };
    stopChain = runChain(installation, seed, pace);
    const faults = await storm(installation, options);
    const ledgersWithFaults = chain.ledgers.length;
    say?.("The faults are over");
    pace.bursts = false;
    await installation.allRunning();
    let check = await recovery(installation, recoveryMs);

    say?.("The recovery is over");
    // A takeover is timed by the next match, so every ledger has one.
    pace.ledgerMs = TAKEOVER_LEDGER_MS;
    installation.stage.alwaysMatching = true;
    const takeoversMs: number[] = [];
    while (takeoversMs.length < options.takeovers) {
      await (takeoversMs.length === 0 ? installation.deploy() : installation.allRunning());
      takeoversMs.push(await takeover(installation));
      say?.(`The source was taken over in ${takeoversMs.at(-1)} ms`);
    }
    if (options.recoverAgain) check = await recovery(installation, recoveryMs);
    await stopChain();
    const proof = options.compareVerdicts ? await compareVerdicts(installation, options) : undefined;

    // Alerts need no more ledgers, so all of them are owed. A window from after the recovery may still be open.
    const delivered = () => checkMatches(chain, installation.inbox.log, terms, Infinity);
    await until(() => delivered().findings.length === 0, recoveryMs, 100);
    const { findings: ofMatches, ...matches } = delivered();
    const { findings: ofCalls, ...calls } = check()[1];
    const late = takeoversMs.filter((ms) => ms > TAKEOVER_LIMIT_MS);
    const findings: Finding[] = [
      ...checkCoverage(chain, terms),
      ...ofMatches,
      ...ofCalls,
      ...(proof?.findings ?? []),
      ...late.map((ms) => ({ kind: "takeover too slow", detail: `${ms} ms` })),
      ...installation.replicas.flatMap(({ misdeeds }) => misdeeds.map((detail) => ({ kind: "process", detail }))),
    ];
    const { refused } = installation.inbox;
    const { verdicts } = proof ?? {};
    return { findings, ledgersWithFaults, faults, ...matches, refused, ...calls, verdicts, takeoversMs };
  } finally {
    await stopChain();
    await installation.remove();
  }
}
