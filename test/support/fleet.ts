import { setImmediate as nextTurn } from "node:timers/promises";
import type { Keypair } from "@stellar/stellar-sdk";
import { SignerClaims } from "../../src/app/engine/workers/signer-claims.js";
import { BackstopPolicy } from "../../src/backstop/backstop-policy.js";
import { RpcHistory } from "../../src/chain/feed/rpc-history.js";
import { SharedHistory } from "../../src/chain/feed/shared-history.js";
import { readLedger } from "../../src/chain/ledger/read-ledger.js";
import { SorobanRpcClient } from "../../src/chain/rpc/client.js";
import { TipWatcher } from "../../src/chain/rpc/tip/tip.js";
import { createDecoder } from "../../src/decode/decoder.js";
import type { Notice } from "../../src/notify/notice.js";
import type { Sandbox } from "../../src/sandbox/index.js";
import { SqlBackstopStore } from "../../src/store/backstop/backstop-store.js";
import { type Database, openDatabase } from "../../src/store/database/database.js";
import { SqlVerdictStore } from "../../src/store/verify/verdict-store.js";
import { SqlBreakerStore } from "../../src/store/workers/breaker-store.js";
import { SqlWorkerStore } from "../../src/store/workers/worker-store.js";
import type { CheckedSigner } from "../../src/submit/signers/checked-signer.js";
import { OperatorSigner } from "../../src/submit/signers/operator-signer.js";
import { TxSubmitter } from "../../src/submit/tx-submitter.js";
import { LiveWindowVerifier } from "../../src/verify/verdicts/live-window-verifier.js";
import { ending } from "../../src/workers/definition/ownership.js";
import type { SubmissionReport } from "../../src/workers/firing/report.js";
import { WorkerGuard } from "../../src/workers/guards/worker-guard.js";
import { WorkerRunner } from "../../src/workers/runner/worker-runner.js";
import type { RunnerOptions } from "../../src/workers/runner-context.js";
import { ExcuseProbe } from "../../src/workers/windows/excuses.js";
import { registerWorkers } from "./register.js";

export interface ProcessOptions extends Partial<RunnerOptions> {
  key: Keypair;
  /** Signs in place of `key`. As in a daemon, nothing is claimed while it is failing. */
  remote?: CheckedSigner;
  database: Database;
  node?: Sandbox["node"];
  /** A second endpoint, listed after `node`. */
  spare?: Sandbox["node"];
  /** Runs before and after every request and store call. It may throw, or wait. */
  step?: (name: string, result?: unknown, args?: unknown[]) => void | Promise<void>;
}

/** Runners and backstops on one sandbox, where time passes only when a ledger closes. */
export class Fleet {
  readonly notices: Notice[] = [];
  readonly reports: SubmissionReport[] = [];
  private readonly sleepers = new Set<() => void>();
  private readonly stops = new Set<() => Promise<void>>();
  private readonly databases: Database[] = [];
  private steps = 0;

  /** Any sleep lasts until the next ledger. */
  readonly clock = {
    now: () => 0,
    date: () => 0,
    sleep: (_ms: number, signal?: AbortSignal) =>
      new Promise<void>((resolve, reject) => {
        signal?.throwIfAborted();
        const wake = () => {
          this.sleepers.delete(wake);
          signal?.removeEventListener("abort", wake);
          if (signal?.aborted) reject(signal.reason);
          else resolve();
        };
        this.sleepers.add(wake);
        signal?.addEventListener("abort", wake);
      }),
  };

  constructor(readonly sb: Sandbox) {}

  /** A store whose leases run on ledger time. */
  async database(location = ":memory:") {
    const database = await openDatabase(location, { clock: { now: () => this.sb.latest.closeTime * 1000 } });
    this.databases.push(database);
    return database;
  }

  /** The parts of one daemon. Nothing runs until `start`. */
  process({ key, remote, database, node = this.sb.node, spare, step, ...overrides }: ProcessOptions) {
    const watched =
      (name: string, work) =>
      async (...args) => {
        this.steps++;
        await step?.(`before ${name}`);
        const result = await work(...args);
        this.steps++;
        await step?.(`after ${name}`, result, args);
        return result;
      };
    const stepped = <T extends object>(store: T): T =>
      new Proxy(store, {
        get: (target, name) =>
          name === "onFinished" ? target[name].bind(target) : watched(String(name), target[name].bind(target)),
      });
    const nodeAt = (url) => (spare && new URL(url).origin === spare.url ? spare : node);
    const fetch = (url, init) => watched(JSON.parse(init.body).method, nodeAt(url).fetch)(url, init);
    const endpoints = [{ name: "rpc", url: node.url }, ...(spare ? [{ name: "spare", url: spare.url }] : [])];

    const { networkPassphrase } = this.sb;
    const now = () => this.sb.latest.closeTime * 1000;
    const ledgerTime = { now, date: now, sleep: async () => {} };
    const client = new SorobanRpcClient({ endpoints, fetch, attempts: 1, clock: ledgerTime });
    const tip = new TipWatcher(client, { clock: this.clock });
    const signer = remote ?? OperatorSigner.fromSecret(key.secret(), { networkPassphrase });
    const notify = async (notice: Notice) => void this.notices.push(notice);
    const verdicts = stepped(new SqlVerdictStore(database));
    const options: RunnerOptions = {
      network: "local",
      client,
      tip,
      history: new SharedHistory(new RpcHistory(client)),
      clock: this.clock,
      store: stepped(new SqlWorkerStore(database)),
      claims: stepped(new SignerClaims(database, remote)),
      excuses: new ExcuseProbe(client, verdicts),
      submitter: new TxSubmitter({ client, signer, networkPassphrase, tip, confirmTimeoutMs: 3_600_000 }),
      guard: new WorkerGuard({ client, store: new SqlBreakerStore(database) }),
      notify,
      onSubmission: (report) => this.reports.push(report),
      ...overrides,
    };
    const backstops = stepped(new SqlBackstopStore(database));
    const backstop = new BackstopPolicy({ backstops, notify: options.notify });
    const runner = new WorkerRunner(options, backstop);
    const verifier = new LiveWindowVerifier({ ...options, store: verdicts, reading: (id) => runner.reading(id) });
    const operator = options.submitter?.operator;
    /** Registers workers and has the runner fire them: its own, and those that the subscriptions cover. */
    const setWorkers = async (inputs, subscriptions = []) => {
      const latest = await tip.current();
      const registered = await registerWorkers({ ...options, operator }, inputs, latest);
      if (subscriptions.length > 0) await backstop.setSubscriptions(subscriptions);
      await runner.follow(registered, latest);
      return registered;
    };
    const retire = async (workerId) => {
      const { sequence } = await tip.current();
      await options.store.amend("local", new Map([[workerId, ending(workerId, sequence, operator)]]));
    };
    return { client, tip, runner, backstop, backstops, verifier, setWorkers, retire };
  }

  /** Gives the function that stops it. */
  start(loop: Pick<WorkerRunner, "run">) {
    const controller = new AbortController();
    const running = loop.run(controller.signal);
    const stop = async () => {
      controller.abort();
      await running;
      this.stops.delete(stop);
    };
    this.stops.add(stop);
    return stop;
  }

  /** Does for one ledger what the network's source does: decodes it, and stores the windows that its events open. */
  async ingest(loop: WorkerRunner, database: Database, sequence = this.sb.latest.sequence) {
    const { networkPassphrase } = this.sb;
    const decoder = await createDecoder(loop.subscriptions(), { networkPassphrase });
    const { matches } = decoder.decode(readLedger(this.sb.ledgerXdr(sequence), networkPassphrase));
    await new SqlWorkerStore(database).openWindows(loop.eventWindows(matches));
    if (matches.length > 0) loop.wake();
  }

  /** Records that the network's source has committed a ledger, whatever triggers it had. */
  async moveCursor(database: Database, cursor = this.sb.latest.sequence) {
    await database
      .tables<{ sources: Record<string, unknown> }>()
      .insertInto("sources")
      .values({ network: "local", passphrase: this.sb.networkPassphrase, cursor, tip: cursor })
      .onConflict((conflict) => conflict.column("network").doUpdateSet({ cursor }))
      .execute();
  }

  /** Waits until everyone is waiting for the next ledger. */
  async quiet() {
    // Work that has run long enough to give the event loop a turn is still going on, though it may take no step.
    for (let calm = 0, seen = -1, since = performance.now(); calm < 4; await nextTurn()) {
      calm = seen === this.steps && performance.now() - since < 20 ? calm + 1 : 0;
      [seen, since] = [this.steps, performance.now()];
    }
  }

  async advance(ledgers = 1, options: { seconds?: number } = {}) {
    await this.quiet();
    for (let closed = 0; closed < ledgers; closed++) {
      await this.sb.closeLedger(options);
      for (const wake of Array.from(this.sleepers)) wake();
      await this.quiet();
    }
  }

  async stop() {
    await Promise.all(Array.from(this.stops, (stop) => stop()));
    for (const database of this.databases.splice(0)) await database.close();
  }
}
