import { RpcHistory } from "../../src/chain/feed/rpc-history.js";
import { SharedHistory } from "../../src/chain/feed/shared-history.js";
import { SorobanRpcClient } from "../../src/chain/rpc/client.js";
import { startSandbox } from "../../src/sandbox/index.js";
import { SqlWorkerStore } from "../../src/store/workers/worker-store.js";
import { verifyWindows } from "../../src/verify/verdicts/verify-windows.js";
import { checkCalls } from "../chaos/audit/calls.js";
import { Uptime } from "../chaos/audit/uptime.js";
import { checkMisses, checkVerdicts, countStatuses, type Verdict } from "../chaos/audit/verdicts.js";
import { checkItems, isListAtRest } from "./items/audit.js";
import { ITEMS } from "./items/cast.js";
import { Mishaps } from "./mishaps.js";
import { checkProposals } from "./proposals/audit.js";
import { PROPOSALS } from "./proposals/cast.js";
import { type Safeguard, takeOut } from "./safeguards.js";
import { scriptsOf } from "./scripts.js";
import { RUNNERS_CHANNELS, type Setting, setUp } from "./setting.js";

const START_TIME = 1_767_225_600;
/** For this long, faults are left to chance alone. */
const LEDGERS_OF_CHANCE = 40;
const LEDGERS_TO_RECOVER = 300;
/** Going on past the last landing gives a straggler the time to make a repeat. */
const LEDGERS_OF_CALM = 15;
/** The default latency bound. */
const LEDGERS_UP = 12;
const UNSETTLED =
  "select window_id, state from windows where state in ('pending', 'owed', 'held', 'released', 'unknown')";

export interface SimulationOptions {
  seed: number;
  /** Windows come due in this many, about four in each. */
  ledgers: number;
  /** Shows that the checker can fail. */
  without?: readonly Safeguard[];
  onProgress?: (ledger: number, of: number) => void;
}

/** Judges as an outsider would, from the published revisions and a node that no runner uses. */
async function verify({ world: { sandbox }, database }: Setting): Promise<Verdict[]> {
  const client = new SorobanRpcClient({ endpoints: [{ name: "rpc", url: sandbox.url }], fetch: sandbox.node.fetch });
  const history = new SharedHistory(new RpcHistory(client));
  const verdicts: Verdict[] = [];
  for (const { workerId, revisions } of await new SqlWorkerStore(database).workers("local")) {
    if (workerId === ITEMS) continue;
    verdicts.push(...(await verifyWindows({ revisions, history })).verdicts);
  }
  return JSON.parse(JSON.stringify(verdicts));
}

/**
 * A runner is up for the next ledger if one is neither dead nor frozen nor without its signer, and half of their
 * accounts are not locked by claims that a crash or a freeze has stranded. It is not up for the workers that those
 * claims belong to, or for one that is paused.
 */
async function noteUptime({ world, runners, hosts, pauses }: Setting, uptime: Uptime): Promise<void> {
  const claims = await world.rows("select seq, worker_id from claims");
  const stranded = claims.filter(({ seq }) => hosts.some((host) => host.hasStranded(seq)));
  if (!runners.some(({ canFire }) => canFire) || stranded.length > RUNNERS_CHANNELS / 2) return;
  uptime.add(world.sandbox.latest.sequence + 1, {
    except: [...stranded.map((claim) => claim.worker_id), ...pauses.paused],
  });
}

async function audit(setting: Setting, uptime: Uptime) {
  const { world, jobs, timelock, list, signatures, pauses } = setting;
  const stored = (await world.rows("select verdict from window_verdicts")).map((row) => JSON.parse(row.verdict));
  const verified = await verify(setting);
  const { findings, ...calls } = checkCalls(world);
  const { findings: misses, honestWhileUp } = checkMisses(world, verified, uptime);
  if (!(await jobs.observe())) findings.push({ kind: "edit lost", detail: "the store's terms are not the config's" });
  const ofJobs = (all: Verdict[]) => all.filter(({ workerId }) => workerId !== PROPOSALS.id);
  const ofProposals = (all: Verdict[]) => all.filter(({ workerId }) => workerId === PROPOSALS.id);
  findings.push(...checkVerdicts(world, ofJobs(stored), ofJobs(verified)), ...misses);

  const { findings: delays, ...proposals } = checkProposals(world, timelock, {
    stored: ofProposals(stored),
    verified: ofProposals(verified),
    journal: await world.rows("select window_id as windowId, state from journal_log"),
  });
  const keys = (await world.rows("select item_key from item_keys")).map((row) => row.item_key);
  const { findings: lists, ...items } = checkItems(world, list, keys);
  findings.push(...delays, ...lists, ...signatures.findings, ...pauses.findings);
  for (const { window_id, state } of await world.rows(UNSETTLED)) {
    findings.push({ kind: "window left open", detail: `${window_id} is ${state}` });
  }
  return { findings, ...calls, proposals, items, verdicts: countStatuses(verified), honestWhileUp };
}

/**
 * Three runners and a backstop share a store while they crash and freeze between any two steps, their nodes lag, lose
 * answers and drop transactions, their signers stall and fail, strangers make their calls, and their workers are edited
 * and paused.
 */
export async function simulate({ seed, ledgers, without = [], onProgress }: SimulationOptions) {
  const sandbox = await startSandbox({ startTime: START_TIME });
  const mishaps = new Mishaps(seed);
  const setting = await setUp(sandbox, { ledgers, mishaps, separateStores: without.includes("claims") });
  const { fleet, world, jobs, hosts } = setting;
  const scripts = scriptsOf(setting, mishaps, seed);
  const uptime = new Uptime({ ledgers: LEDGERS_UP, ms: 0 });

  async function closeLedger() {
    for (const script of scripts) await script.next();
    for (const host of hosts) await host.tend();
    await jobs.observe();
    await fleet.quiet();
    await noteUptime(setting, uptime);
    await fleet.advance();
  }

  const putBacks = without.map(takeOut);
  try {
    for (const host of hosts) await host.tend();
    mishaps.active = true;
    for (let ledger = 0; ledger < ledgers; ledger++) {
      mishaps.insists = ledger >= LEDGERS_OF_CHANCE;
      await closeLedger();
      onProgress?.(ledger, ledgers);
    }

    mishaps.active = false;
    for (let calm = 0, spent = 0; calm < LEDGERS_OF_CALM && spent < LEDGERS_TO_RECOVER; spent++) {
      await closeLedger();
      const isBusy =
        hosts.some(({ isUp }) => !isUp) ||
        (await world.rows(UNSETTLED)).length > 0 ||
        setting.pauses.paused.size > 0 ||
        !isListAtRest(world, setting.list);
      calm = isBusy ? 0 : calm + 1;
    }
    const closed = sandbox.latest.sequence - world.terms.from + 1;
    return { seed, ledgers: closed, ...(await audit(setting, uptime)), faults: mishaps.counts };
  } finally {
    for (const putBack of putBacks) putBack();
    for (const host of hosts) host.crash(0);
    await fleet.advance();
    await fleet.stop();
    await sandbox.stop();
  }
}
