import type { Clock } from "../../../base/clock.js";
import type { NetworkContext } from "../../engine/context.js";
import type { Finding } from "../concerns/finding.js";
import { counted } from "./parts.js";

/** Ledgers close every five seconds. This leaves room for a host whose clock is a little off. */
const OLD_MS = 300_000;
/** Longer than the tip's own watch takes to call a steady chain's endpoints stale. */
const FROZEN_MS = 90_000;
const STANDALONE = "Standalone Network ; February 2017";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

function roughly(ms: number): string {
  const [unit, size] = UNITS.find(([, length]) => ms >= 2 * length) ?? UNITS[2];
  return counted(Math.floor(ms / size), unit);
}

type Context = Pick<NetworkContext, "network" | "settings" | "client" | "tip" | "signal"> & { clock: Clock };

/** Notices a node that answers, and even says that it is healthy, with a ledger that is not the network's newest. */
export class TipWatch {
  private last: { sequence: number; seenAt: number } | undefined;
  /** A sandbox starts its clock anywhere, and may replay old ledgers. Undefined until the node has said what it is. */
  private hasOwnClock: boolean | undefined;
  private isAsked = false;

  constructor(private readonly context: Context) {
    if (context.settings.passphrase === STANDALONE) this.hasOwnClock = true;
  }

  look(): Finding | undefined {
    const { network, tip, clock } = this.context;
    if (!tip.latest) return undefined;
    const { sequence, closeTime } = tip.latest;
    if (this.last?.sequence !== sequence) this.last = { sequence, seenAt: clock.now() };
    const ageMs = clock.date() - closeTime * 1000;
    if (ageMs >= OLD_MS && this.hasOwnClock === undefined) this.ask();
    const found = { type: "network.tip_stale", network } as const;
    if (ageMs >= OLD_MS && this.hasOwnClock === false) {
      const what = `The endpoints of ${network} answer, but their newest ledger closed ${roughly(ageMs)} ago`;
      return { ...found, message: `${what}, so nothing since then is seen or fired` };
    }
    if (clock.now() - this.last.seenAt < FROZEN_MS) return undefined;
    return {
      ...found,
      message: `The endpoints of ${network} answer, but have shown no ledger after ${sequence} for over a minute`,
      hint: "Unless the network has halted, a node is stuck or a gateway repeats an old answer. Use another endpoint.",
    };
  }

  private ask(): void {
    if (this.isAsked) return;
    this.isAsked = true;
    const { client, signal } = this.context;
    void client
      .getVersionInfo({ signal })
      .then(
        ({ version }) => version.endsWith("-sidereal-sandbox"),
        () => false,
      )
      .then((isSandbox) => (this.hasOwnClock = isSandbox));
  }
}
