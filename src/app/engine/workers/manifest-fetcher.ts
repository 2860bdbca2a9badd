import pLimit from "p-limit";
import { standDownNotice } from "../../../backstop/stand-down.js";
import { unmatched } from "../../../backstop/terms-check.js";
import { backoff } from "../../../base/backoff.js";
import { InputError, messageOf } from "../../../base/errors.js";
import { getOrAdd } from "../../../base/get-or-add.js";
import { ResourceStore } from "../../../store/app/resource-store.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import { withWorkers } from "../../../verify/anchors/log.js";
import { accountAnchorOf } from "../../../verify/anchors/trace.js";
import { hashOf } from "../../../workers/definition/revision.js";
import { revisionsOf, type Worker } from "../../../workers/definition/worker-schema.js";
import type { BackstopConfig } from "../../config/config-schema.js";
import type { Manifest } from "../../manifest/manifest-schema.js";
import { fetchManifest, MAX_FETCHED_BYTES } from "../../manifest/read-manifest.js";
import type { EngineContext } from "../context.js";
import type { NetworkEngine } from "../network-engine.js";
import type { DesiredState } from "../resources/desired-state.js";
import { Faults } from "../resources/faults.js";
import { type Fetched, fetchedRow } from "../resources/fetched-workers.js";

const FETCHES_AT_ONCE = 8;
const QUIET_MS = 3_600_000;
/** However often a fetch is asked for, one follows another no sooner than this. */
const LEAST_GAP_MS = 1_000;
const RETRY_MS = { first: 1_000, most: 60_000 };
const FAILURES_BEFORE_NOTICE = 3;

/** One URL's fetches, for all the backstops that name it. */
interface Source {
  nextAt: number;
  notBefore: number;
  failures: number;
  /** Stands for the backstops that the last fetch served. */
  served?: string;
  running?: Promise<void>;
}

const refuse = (problem: string) => new InputError("invalid_manifest", problem);

/** Fetches the workers that backstops name by a `manifestUrl`, and stores those whose terms match their operator's account. */
export class ManifestFetcher {
  /** By subscription, why its last fetch brought nothing usable. */
  readonly problems = new Map<string, string>();
  private readonly sources = new Map<string, Source>();
  private readonly outdated = new Set<string>();
  private readonly limit = pLimit(FETCHES_AT_ONCE);

  constructor(
    private readonly context: EngineContext,
    private readonly networks: ReadonlyMap<string, NetworkEngine>,
    private readonly desired: () => DesiredState,
  ) {
    context.events.on("manifestOutdated", (workerId) => this.outdated.add(workerId));
  }

  /** Starts the fetches that are due, and does not wait for them. */
  async fetchDue(): Promise<void> {
    const now = this.context.clock.now();
    const byUrl = new Map<string, BackstopConfig[]>();
    for (const backstop of this.desired().listed.backstops) {
      const { manifestUrl } = backstop;
      if (typeof manifestUrl === "string") getOrAdd(byUrl, manifestUrl, () => []).push(backstop);
    }
    for (const [url, { running }] of this.sources) if (!byUrl.has(url) && !running) this.sources.delete(url);
    for (const [url, backstops] of byUrl) {
      const source = getOrAdd(this.sources, url, (): Source => ({ nextAt: 0, notBefore: 0, failures: 0 }));
      const served = hashOf(backstops);
      if (served !== source.served || backstops.some(({ workerId }) => this.outdated.has(workerId))) source.nextAt = 0;
      if (source.running || now < Math.max(source.nextAt, source.notBefore)) continue;
      source.served = served;
      source.nextAt = Infinity;
      source.running = this.limit(() => this.fetch(url, backstops, source)).finally(() => (source.running = undefined));
    }
    this.outdated.clear();
  }

  async idle(): Promise<void> {
    await Promise.all([...this.sources.values()].flatMap(({ running }) => running ?? []));
  }

  /** It does not reject. */
  private async fetch(url: string, backstops: readonly BackstopConfig[], source: Source): Promise<void> {
    const { clock, signal } = this.context;
    const { config } = this.desired();
    const isTrusted = backstops.some(({ subscriptionId }) => this.desired().declares("backstops", subscriptionId));
    const publicOnly = !isTrusted && !(config.server !== false && config.server.allowPrivateTargets);
    const fetching = fetchManifest(url, { maxBytes: MAX_FETCHED_BYTES, publicOnly, signal });
    let hasFailed = false;
    for (const backstop of backstops) {
      try {
        await this.take(await fetching, backstop);
        this.problems.delete(backstop.subscriptionId);
      } catch (error) {
        hasFailed = true;
        if (!signal.aborted) await this.report(backstop, messageOf(error), source.failures + 1);
      }
    }
    source.failures = hasFailed ? source.failures + 1 : 0;
    source.notBefore = clock.now() + LEAST_GAP_MS;
    source.nextAt = Math.min(source.nextAt, clock.now() + (hasFailed ? backoff(RETRY_MS, source.failures) : QUIET_MS));
  }

  private async take(manifest: Manifest, backstop: BackstopConfig): Promise<void> {
    const { database, events, signal } = this.context;
    const { workerId } = backstop;
    const published = manifest.workers.find(({ id }) => id === workerId);
    if (!published?.revisions) throw refuse(`The manifest has no worker ${workerId} with revisions`);
    const { passphrase } = manifest.networks[published.network] ?? {};
    const network = this.networkFor(workerId, passphrase);
    const worker = { ...published, network: network.context.network };
    await this.assertSameOperator(worker);

    const { operator } = worker;
    const terms = [{ workerId, revisions: revisionsOf(worker) }];
    const blank = { passphrase: network.context.settings.passphrase, operator, entries: [], anchors: [] };
    const offered = manifest.logs.find((log) => log.network === published.network && log.operator === operator);
    const { sequence } = await network.context.tip.current(signal);
    const log = await network.workers.anchors.logs.offer(operator, offered ?? withWorkers(blank, terms), sequence);
    const newest = accountAnchorOf(log.trace);
    if (newest && unmatched(log, terms).size > 0) {
      throw refuse(`The manifest does not have the terms that the operator anchored in ledger ${newest.ledger}`);
    }

    const fetched: Fetched = { worker, isAnchored: newest !== undefined };
    if (hashOf(fetched) === hashOf(this.desired().lastFetched(workerId) ?? null)) return;
    await network.workers.planner.plan({
      resources: { specs: {}, sinks: {}, lists: {}, monitors: [], workers: [worker], backstops: [backstop] },
      faults: new Faults(() => false),
      originOf: () => ({ stored: true, isAnchored: fetched.isAnchored }),
      proposes: () => true,
    });
    await database.exclusively("resources", (transaction) => new ResourceStore(transaction).write(fetchedRow(fetched)));
    events.emit("configOutdated");
  }

  /** The manifest's name for its network is its own. The passphrase says which it is here. */
  private networkFor(workerId: string, passphrase: string | undefined): NetworkEngine {
    const listed = this.desired().listed.workers.find(({ id }) => id === workerId);
    const candidates = [...this.networks.values()].filter(
      ({ context }) => context.network === (listed ?? context).network,
    );
    const network = candidates.find(({ context }) => context.settings.passphrase === passphrase);
    if (network) return network;
    throw refuse(
      `The manifest has ${workerId} on a network that ${listed ? "is not the worker's" : "the config lacks"}`,
    );
  }

  /** Whoever takes over the URL could otherwise anchor any call under a key of their own. */
  private async assertSameOperator({ id, operator }: Worker): Promise<void> {
    const listed = this.desired().listed.workers.find((worker) => worker.id === id);
    const known = listed ?? (await new SqlWorkerStore(this.context.database).revisions(id)).at(-1);
    if (!known || known.operator === operator) return;
    throw refuse(
      `The manifest names another operator than ${known.operator}. If that is right, list the worker with it`,
    );
  }

  /** A worker that has been fetched before goes on under its stored terms, until the account says that they are outdated. */
  private async report({ subscriptionId, workerId }: BackstopConfig, problem: string, failures: number): Promise<void> {
    const { logger, clock } = this.context;
    if (this.problems.get(subscriptionId) !== problem) {
      logger.warn({ subscriptionId, workerId, error: problem }, "Cannot use a backstop's manifest");
    }
    this.problems.set(subscriptionId, problem);
    if (failures < FAILURES_BEFORE_NOTICE || this.desired().listed.workers.some(({ id }) => id === workerId)) return;
    const [network] = this.networks.values();
    const notice = standDownNotice(workerId, `it has no terms yet. ${problem}`, clock);
    await network?.context.notify(notice).catch(() => "it is sent after the next fetch");
  }
}
