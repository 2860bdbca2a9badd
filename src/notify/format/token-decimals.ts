import { LRUCache } from "lru-cache";
import type { Clock } from "../../base/clock.js";
import { formatAddress } from "../../chain/xdr/address.js";
import type { OccurrenceOf } from "../../decode/kinds/record.js";
import type { Occurrence } from "../../decode/occurrence.js";
import type { Body, Message } from "../outbox/message.js";
import { type Decimals, MAX_DECIMALS } from "./amounts.js";
import { TOKEN_MOVES } from "./movement.js";

/** Only here does SEP-41 say that `amount` is in the contract's own token. A pool's other amounts are in others. */
const TOKEN_NAMES = new Set([...TOKEN_MOVES, "approve"]);
/** An alert is worth more on time than with its units. */
const ASK_TIMEOUT_MS = 2_000;
const ASKS_AT_ONCE = 20;
const RETRY_MS = 60_000;
const MAX_TOKENS = 10_000;

/** What the contract's `decimals()` returns, or undefined if it has none or cannot be asked just now. */
export type AskDecimals = (network: string, contractId: string, signal: AbortSignal) => Promise<number | undefined>;

interface Asked {
  readonly askedAt: number;
  readonly answered: Promise<void>;
  readonly decimals?: number;
}

/** The token whose decimals an occurrence's `amount` has. */
export function tokenOf({ kind, name, address, args }: OccurrenceOf): string | undefined {
  const isOfToken = (kind === "event" || kind === "function_call") && TOKEN_NAMES.has(name);
  if (!(isOfToken || kind === "payment") || args.amount === undefined) return undefined;
  if (!address.startsWith("0x")) return address;
  return formatAddress({ kind: "contract", payload: Buffer.from(address.slice(4), "hex") });
}

/** Asks tokens for their decimals, each once, so that a message can show whole units. */
export class TokenDecimals {
  private readonly known = new LRUCache<string, Asked>({ max: MAX_TOKENS });

  constructor(
    private readonly ask: AskDecimals,
    private readonly clock: Pick<Clock, "now">,
  ) {}

  of(network: string, occurrence: Occurrence): Decimals | undefined {
    const amount = this.known.get(`${network} ${tokenOf(occurrence)}`)?.decimals;
    return amount === undefined ? undefined : { amount };
  }

  /** Asks about the tokens in these alerts, where `needed` says that their decimals are not known otherwise. */
  async learn(
    messages: readonly Pick<Message, "network" | "body">[],
    needed: (monitor: string) => boolean,
  ): Promise<void> {
    const answers = new Set<Promise<void>>();
    for (const { network, body } of messages) {
      const { data } = JSON.parse(body) as Body;
      // An event that names its asset comes from an asset contract, which has 7.
      if (!("occurrence" in data) || data.occurrence.args.asset || !needed(data.monitor)) continue;
      const token = tokenOf(data.occurrence);
      const answer = token && this.answerFor(network, token);
      if (answer && answers.add(answer).size >= ASKS_AT_ONCE) break;
    }
    await Promise.all(answers);
  }

  private answerFor(network: string, token: string): Promise<void> | undefined {
    const key = `${network} ${token}`;
    const known = this.known.get(key);
    if (known?.decimals !== undefined) return undefined;
    if (known && this.clock.now() - known.askedAt < RETRY_MS) return known.answered;
    const asked = {
      askedAt: this.clock.now(),
      answered: this.ask(network, token, AbortSignal.timeout(ASK_TIMEOUT_MS)).then((decimals) => {
        if (decimals !== undefined && decimals <= MAX_DECIMALS) this.known.set(key, { ...asked, decimals });
      }),
    };
    this.known.set(key, asked);
    return asked.answered;
  }
}
