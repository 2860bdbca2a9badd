import { execFile } from "node:child_process";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { startSandbox } from "../../src/sandbox/index.js";
import type { Faults } from "../../src/sandbox/rpc/faults.js";
import { Inbox, type Reaction } from "./inbox.js";
import { Replica } from "./replica.js";
import type { SharedStore } from "./shared-store.js";
import { type Part, Stage, type StageOptions } from "./stage.js";
import { StrandedClaims } from "./stranded-claims.js";
import { until } from "./until.js";

export interface InstallationOptions extends StageOptions {
  directory: string;
  /** Node's arguments, up to and including the `sidereal` script. */
  command: string[];
  store: SharedStore;
  parts: Part[];
}

/** What is left out keeps its default. */
interface Settings {
  leaseMs?: number;
  timeoutMs?: number;
  server?: object;
}

/** A request on its way in from a replica: to one of its two nodes, or to a sink. */
export interface Call {
  replica: Replica;
  /** An RPC method, or `webhook`. */
  step: string;
  /** The node or the sink, `one` or `two`. */
  to: string;
}

/** Sees every request first, and may hold it up or say how it is to fail. */
export type Meddler = (call: Call) => Meddling | undefined | Promise<Meddling | undefined>;
type Meddling = Faults & { reaction?: Reaction };

const START_TIME = 1_767_225_600;
/** Replicas ask for the tip six times a ledger, which at this pace would take most of a small machine. */
const TIP_LATENCY_MS = 60;
const LULL_MS = 15;
const LONGEST_STORE_OUTAGE_MS = 120_000;

/** Replicas as real processes, with the store, the chain and the receiver that they share. */
export class Installation {
  readonly inbox = new Inbox();
  readonly meddlers = new Set<Meddler>();
  readonly stranded = new StrandedClaims((statement) => this.stage.rows(statement));
  readonly replicas: Replica[] = [];
  /** How many faults are under way that keep every replica from firing. */
  obstacles = 0;
  private readonly tipsSeen = new Map<Replica, number>();
  private busyAt = 0;
  private settings: Settings = {};
  private readonly places = new Map<Replica, { part: Part; urls: Map<string, string> }>();

  private constructor(
    readonly stage: Stage,
    readonly store: SharedStore,
    readonly exportDir: string,
    private readonly command: string[],
  ) {}

  static async create({ directory, command, store, parts, ...options }: InstallationOptions): Promise<Installation> {
    const exportDir = join(directory, "export");
    const rows = (statement: string) =>
      until(() => store.rows(statement).catch(() => undefined), LONGEST_STORE_OUTAGE_MS);
    const stage = await Stage.set(await startSandbox({ startTime: START_TIME, exportDir }), rows, options);
    const made = new Installation(stage, store, exportDir, command);
    for (const [index, part] of parts.entries()) {
      const env = { SIDEREAL_OPERATOR_SECRET: stage.keys[part].secret() };
      const name = `${part}-${index + 1}`;
      const named = ["--import", new URL(`name-sender.mjs?${name}`, import.meta.url).href];
      const replica = new Replica(name, { command: [...named, ...command], directory, env });
      // Nodes of its own tell which replica a request comes from.
      const urls = new Map<string, string>();
      for (const to of ["one", "two"]) {
        const onRequest = async ({ method }) => {
          if (method === "getHealth") {
            await delay(TIP_LATENCY_MS);
            made.tipsSeen.set(replica, stage.sandbox.latest.sequence);
          } else made.busyAt = Date.now();
          return made.meddle({ replica, step: method, to });
        };
        urls.set(to, (await stage.sandbox.addNode({ onRequest })).url);
      }
      made.replicas.push(replica);
      made.places.set(replica, { part, urls });
    }
    made.inbox.react = async (to, sender) => {
      const replica = made.replicas.find(({ name }) => name === sender);
      return (await made.meddle({ replica, step: "webhook", to })).reaction ?? "accept";
    };
    await made.inbox.start();
    return made;
  }

  get primaries(): Replica[] {
    return this.replicas.filter((replica) => this.places.get(replica).part === "primary");
  }

  /** Whether most of the running replicas have seen the tip, and none is still reading. */
  keepingUp(): boolean {
    const running = this.replicas.filter(({ state }) => state === "running");
    const abreast = running.filter((replica) => this.tipsSeen.get(replica) === this.stage.sandbox.latest.sequence);
    return running.length > 0 && abreast.length * 2 >= running.length && Date.now() - this.busyAt >= LULL_MS;
  }

  /** Whether a replica is running, and no fault takes the store, both nodes or every affordable fee away from it. */
  isUp(): boolean {
    return this.obstacles === 0 && this.primaries.some(({ state }) => state === "running");
  }

  /** Starts every replica at the same moment, after stopping those that run. */
  async deploy(settings: Settings = {}) {
    await Promise.all(this.replicas.map((replica) => replica.terminate()));
    this.settings = settings;
    this.writeConfigs();
    for (const replica of this.replicas) replica.start();
    await this.allRunning();
  }

  writeConfigs(): void {
    const { leaseMs, timeoutMs, server } = this.settings;
    for (const [replica, { part, urls }] of this.places) {
      const rpc = [...urls].map(([name, url]) => ({ name, url, timeoutMs }));
      const place = { store: this.store.location, rpc, inbox: this.inbox.url, leaseMs };
      replica.configure({ ...this.stage.config(part, place), ...(server && { server }) });
    }
  }

  /** Runs a command as a person would, and gives what it prints. */
  async sidereal(...args: string[]): Promise<string> {
    return (await promisify(execFile)(process.execPath, [...this.command, ...args], { maxBuffer: 2 ** 28 })).stdout;
  }

  async allRunning(): Promise<void> {
    const misdeeds = () => this.replicas.flatMap((replica) => replica.misdeeds);
    const running = () => this.replicas.every(({ state }) => state === "running");
    await until(() => running() || misdeeds().length >= 5, 90_000);
    if (!running()) throw new Error(`Not every replica has started. ${misdeeds()[0] ?? ""}`);
  }

  /** The running replica that the store names as the source's holder. This aims faults; the checker does not see it. */
  async holder(): Promise<Replica | undefined> {
    const [row] = await this.store.rows("select holder from sources").catch(() => []);
    return this.replicas.find(({ pid, state }) => state === "running" && row?.holder?.split(":")[1] === String(pid));
  }

  async remove(): Promise<void> {
    await Promise.all(this.replicas.map((replica) => replica.kill()));
    this.inbox.stop();
    await this.stage.sandbox.stop();
  }

  private async meddle(call: Call): Promise<Meddling> {
    const meddling = {};
    for (const meddler of this.meddlers) Object.assign(meddling, await meddler(call));
    return meddling;
  }
}
