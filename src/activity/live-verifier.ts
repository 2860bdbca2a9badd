import type { FollowOptions } from "../chain/feed/follow-ledgers.js";
import { activityMapper, type VerificationEvent } from "./events.js";
import { followTransactions } from "./rpc-reader.js";
import type { ActivityVerdict } from "./verdict.js";
import { LEDGER_LIMIT, OpenWindows, type WindowOptions } from "./windows.js";

export type LiveFollowOptions = Omit<FollowOptions, "needs" | "onGap" | "resuming">;

/**
 * Activity verdicts from ledgers as they close. They have the fingerprints that a backfill gives for the same ledgers.
 *
 * @example
 * const verifier = new LiveVerifier({ windowSize: 100, subjects: [address] });
 * for await (const verdict of verifier.follow({ client, signal })) await sink.upsert(verdict);
 */
export class LiveVerifier {
  private readonly options: WindowOptions;
  private readonly ingested: OpenWindows;

  constructor(options: WindowOptions | number = {}) {
    this.options = typeof options === "number" ? { windowSize: options } : options;
    this.ingested = new OpenWindows(this.options, "live");
  }

  /** Reads the RPC from `from` (default: the tip) through `to`, and gives a window's verdicts when it ends. */
  async *follow(options: LiveFollowOptions): AsyncGenerator<ActivityVerdict> {
    const { client, signal, to = LEDGER_LIMIT - 1 } = options;
    const toEvents = activityMapper(await client.networkPassphrase(signal));
    const from = options.from ?? (await client.latest(signal)).sequence;
    async function* ledgers() {
      for await (const { slices, through } of followTransactions({ ...options, from })) {
        for (const slice of slices) yield { sequence: slice.sequence, events: toEvents(slice) };
        yield { sequence: through, events: [] };
      }
    }
    const windows = new OpenWindows(this.options, "live").judge({ startLedger: from, endLedger: to + 1 }, ledgers());
    for await (const { verdicts } of windows) yield* verdicts;
  }

  /** For a program that reads the ledgers itself. */
  ingest(event: VerificationEvent): void {
    this.ingested.add(event);
  }

  ingestAll(events: Iterable<VerificationEvent>): void {
    for (const event of events) this.ingested.add(event);
  }

  /** The verdicts on all that was ingested since the last flush, by window and subject. */
  flush(): ActivityVerdict[] {
    return this.ingested.closeAll();
  }
}
