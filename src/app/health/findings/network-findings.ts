import { protocolWarning } from "../../../chain/protocol.js";
import { RESET_HINT } from "../../../chain/rpc/pool/chain-guard.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import type { SourceStatus } from "../../../watch/source/source-status.js";
import type { NetworkEngine } from "../../engine/network-engine.js";
import type { Finding } from "../concerns/finding.js";
import { outageIn } from "../outage-watch.js";
import { chainBehind } from "./chain-behind.js";
import { TipWatch } from "./tip-watch.js";

/** A failover, a short rate limit or a burst of ledgers is over sooner. */
export const PASSING_MS = 30_000;

/** A look-back that gains nothing on the tip for this long may never reach it. */
const NO_GAIN_MS = 300_000;

/** Behind a balancer, one answer can come from a node that is far behind the rest. */
const BEHIND_CURSOR_MS = 10_000;

const ENDPOINT_STATES: Record<string, string> = {
  failing: "is failing",
  "wrong-network": "serves another network",
  behind: "is behind the others",
  "rate-limited": "limits its rate",
};

/** Whether a network gives no ledgers, which is then the one cause of whatever else fails on it. */
export function isCutOff({ monitors, context }: NetworkEngine): boolean {
  const status = monitors.source.status();
  return outageIn(status) !== undefined || status.problem?.severity === "halted" || context.tip.error !== undefined;
}

/** What is wrong with reading one network. */
export class NetworkFindings {
  private readonly tip: TipWatch;
  /** It reads from its `startLedger`, and is behind at its user's wish. */
  private isLookingBack: boolean;
  /** The least lag of that look-back, and when it was reached. */
  private nearest = { lag: Infinity, at: 0 };

  constructor(private readonly engine: NetworkEngine) {
    this.tip = new TipWatch(engine.context);
    this.isLookingBack = engine.context.settings.startLedger !== undefined;
  }

  *inMemory(): Generator<Finding> {
    const { context, monitors, protocol, applier } = this.engine;
    const { network } = context;
    const status = monitors.source.status();
    const { problem } = status;
    const stale = this.tip.look();
    const warning = protocolWarning(protocol.version);
    if (warning) yield { type: "network.protocol_newer", network, message: `${network}: ${warning}` };
    if (status.state === "paused") {
      yield { type: "source.paused", network, message: `${network} is paused: its monitors see nothing new` };
    }
    if (problem?.severity === "halted") {
      const hint = problem.code === "network_reset" ? RESET_HINT : undefined;
      const cause = problem.message.replace(`. ${RESET_HINT}`, "");
      yield { type: "source.halted", network, message: `${network} has halted: ${cause}`, hint };
      return;
    }
    const outage = outageIn(status);
    if (outage) {
      const message = `${network} gives no ledgers, so alerts and calls are held up: ${outage}`;
      yield { type: "network.rpc_down", network, message };
      return;
    }
    if (stale && !context.tip.error) yield stale;
    yield* this.behindCursor(status);
    yield* this.endpoints();
    yield* this.lag(status);
    if (applier.problem && !isCutOff(this.engine)) {
      const message = `The monitors and workers of ${network} are not in force: ${applier.problem.message}`;
      yield { type: "network.config_pending", network, message };
    }
  }

  async gaps(): Promise<Finding[]> {
    const { network, database } = this.engine.context;
    const store = sourceStore(database);
    const [gap] = (await store.gaps({ network, limit: 1 })).items;
    if (!gap) return [];
    const count = (await store.get(network))?.gaps ?? 1;
    const why = gap.reason === "skip" ? "someone passed over them" : "the endpoints no longer have them";
    const earlier = count > 1 ? `. /v1/gaps lists all ${count} gaps` : "";
    const message = `Ledgers ${gap.from} to ${gap.to} of ${network} were skipped: ${why}${earlier}`;
    return [{ type: "source.gap", network, message, data: { from: gap.from, to: gap.to }, since: gap.at, mark: count }];
  }

  /** Only the replica that reads is sure to have asked its endpoints lately. */
  private *behindCursor({ network, cursor }: SourceStatus): Generator<Finding> {
    const { context, monitors } = this.engine;
    const tips = context.client.endpoints().flatMap(({ latestLedger }) => latestLedger ?? []);
    if (!monitors.isReader || cursor === undefined || tips.length === 0) return;
    const behind = chainBehind(network, { tip: Math.max(...tips), cursor, startLedger: context.settings.startLedger });
    if (behind) yield { type: "network.tip_stale", network, ...behind, afterMs: BEHIND_CURSOR_MS };
  }

  private *endpoints(): Generator<Finding> {
    const { network, client } = this.engine.context;
    for (const { name, state, error } of client.endpoints()) {
      const what = ENDPOINT_STATES[state];
      if (!what) continue;
      const message = `The endpoint ${name} of ${network} ${what}${error ? `: ${error}` : ""}`;
      const afterMs = state === "failing" || state === "wrong-network" ? 0 : PASSING_MS;
      yield { type: "network.endpoint_failing", network, message, data: { endpoint: name }, afterMs };
    }
  }

  private isGaining(lag: number): boolean {
    const now = this.engine.context.clock.now();
    if (lag < this.nearest.lag) this.nearest = { lag, at: now };
    return now - this.nearest.at < NO_GAIN_MS;
  }

  private *lag({ network, state, lag = 0, problem }: SourceStatus): Generator<Finding> {
    const behind = { type: "source.behind", network, afterMs: PASSING_MS } as const;
    if (state === "live") this.isLookingBack = false;
    if (state === "stopped") yield { ...behind, message: `No replica is reading ${network}` };
    else if (state === "catching-up" && !(this.isLookingBack && this.isGaining(lag))) {
      yield { ...behind, message: `${network} is catching up, and is ${lag} ledgers behind` };
    } else if (state === "degraded" && problem && problem.code !== "history_gap") {
      // The driver's account of a store's failure names its host and user.
      const cause = problem.code === "store_unavailable" ? "the store does not take its ledgers" : problem.message;
      yield { ...behind, message: `Reading ${network} is held up: ${cause}`, severity: "critical" };
    }
  }
}
