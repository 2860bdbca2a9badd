import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { SharedCall } from "../simulation/shared-call.js";
import { BASE_FEE_STROOPS } from "./fees.js";

/** What to bid for a place in a ledger: the 90th percentile of recent charges, asked for once a ledger. */
export class InclusionBid {
  private asked: { ledger: number; call: SharedCall<number> } | undefined;
  private last = BASE_FEE_STROOPS;

  constructor(
    private readonly client: SorobanRpcClient,
    private readonly statistic: "sorobanInclusionFee" | "inclusionFee",
  ) {}

  at(ledger: number, signal?: AbortSignal): Promise<number> {
    if (!this.asked || this.asked.ledger < ledger) {
      this.asked = { ledger, call: new SharedCall((shared) => this.ask(shared)) };
    }
    return this.asked.call.join(signal);
  }

  private async ask(signal: AbortSignal): Promise<number> {
    // Missing statistics are no reason to miss a window: a bid that proves too low is raised.
    const stats = await this.client.getFeeStats({ signal }).catch(() => undefined);
    const charged = Number(stats?.[this.statistic].p90);
    if (Number.isSafeInteger(charged)) this.last = Math.max(BASE_FEE_STROOPS, charged);
    return this.last;
  }
}
