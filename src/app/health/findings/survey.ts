import { getOrAdd } from "../../../base/get-or-add.js";
import type { NetworkEngine } from "../../engine/network-engine.js";
import { type Finding, idOf } from "../concerns/finding.js";
import { backstopFindings, loopFindings, reloadFindings, resourceFindings } from "./daemon-findings.js";
import { monitorFindings, planFindings } from "./monitor-findings.js";
import { NetworkFindings } from "./network-findings.js";
import { operatorFindings } from "./operator-findings.js";
import type { DaemonParts } from "./parts.js";
import { silencedFindings } from "./silenced-findings.js";
import { sinkFindings } from "./sink-findings.js";
import { workerFindings } from "./worker-findings.js";

/** Looks at every part of one daemon, and finds what is wrong with it just now. */
export class Survey {
  private readonly networks = new Map<NetworkEngine, NetworkFindings>();
  /** By concern, since when this process has found it without a break. */
  private firstFound = new Map<string, { now: number; date: number }>();

  constructor(private readonly parts: DaemonParts) {}

  /** What needs no store. A failing store fails the loops and the config too, so those are left out. */
  withoutStore(): Map<string, Finding> {
    return this.lasting(this.inMemory().filter(({ type }) => type !== "network.config_pending"));
  }

  async all(): Promise<Map<string, Finding>> {
    const { parts } = this;
    const stored = [await sinkFindings(parts), await monitorFindings(parts), await workerFindings(parts)];
    for (const engine of parts.networks.values()) stored.push(await this.of(engine).gaps());
    return this.lasting([...this.inMemory(), ...loopFindings(parts), ...stored.flat()], { isComplete: true });
  }

  /** Unix milliseconds. */
  foundAt(id: string): number {
    return this.firstFound.get(id)?.date ?? this.parts.context.clock.date();
  }

  private inMemory(): Finding[] {
    const ofNetworks = [...this.parts.networks.values()].flatMap((engine) => [
      ...this.of(engine).inMemory(),
      ...operatorFindings(engine),
      ...planFindings(engine),
      ...silencedFindings(engine),
    ]);
    const ofDaemon = [reloadFindings, resourceFindings, backstopFindings].flatMap((find) => [...find(this.parts)]);
    return [...ofNetworks, ...ofDaemon];
  }

  private of(engine: NetworkEngine): NetworkFindings {
    return getOrAdd(this.networks, engine, () => new NetworkFindings(engine));
  }

  /** By id, those that have lasted as long as they must. Of two with one id, the later stands. */
  private lasting(findings: readonly Finding[], { isComplete = false } = {}): Map<string, Finding> {
    const { clock } = this.parts.context;
    const present = { now: clock.now(), date: clock.date() };
    const firstFound = isComplete ? new Map() : this.firstFound;
    const found = new Map<string, Finding>();
    for (const finding of findings) {
      const id = idOf(finding);
      const first = this.firstFound.get(id) ?? present;
      firstFound.set(id, first);
      if (present.now - first.now >= (finding.afterMs ?? 0)) found.set(id, finding);
    }
    this.firstFound = firstFound;
    return found;
  }
}
