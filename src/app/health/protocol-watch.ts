import { messageOf } from "../../base/errors.js";
import { NEWEST_PROTOCOL, protocolWarning } from "../../chain/protocol.js";
import { NEVER } from "../../chain/rpc/tip/doze.js";
import type { NetworkContext } from "../engine/context.js";

const LOOK_EVERY_LEDGERS = { awake: 12, dozing: 180 };

/** Keeps track of a network's protocol, and sends one notice for each version that is newer than this release. */
export class ProtocolWatch {
  /** The highest that a node has stated. One that lags behind an upgrade still states the old. */
  version: number | undefined;
  private announced = NEWEST_PROTOCOL;

  constructor(private readonly context: Pick<NetworkContext, "network" | "client" | "tip" | "notify" | "logger">) {}

  async run(signal: AbortSignal): Promise<void> {
    const { network, tip, logger } = this.context;
    for (let waitPast = 0; !signal.aborted; ) {
      waitPast = (await tip.after(waitPast, signal, () => NEVER)).sequence;
      try {
        await this.look(signal);
        waitPast += LOOK_EVERY_LEDGERS[tip.isDozing ? "dozing" : "awake"] - 1;
      } catch (error) {
        logger.debug({ network, error: messageOf(error) }, "Cannot check the protocol until the next ledger");
      }
    }
  }

  private async look(signal: AbortSignal): Promise<void> {
    const { client, notify } = this.context;
    const answer = await client.getNetwork({ signal });
    const protocolVersion = Math.max(this.version ?? 0, answer.protocolVersion);
    this.version = protocolVersion;
    const message = protocolWarning(protocolVersion);
    if (message === undefined || protocolVersion === this.announced) return;
    const data = { protocolVersion, newestRead: NEWEST_PROTOCOL };
    await notify({ id: String(protocolVersion), type: "network.protocol_newer", message, data });
    this.announced = protocolVersion;
  }
}
