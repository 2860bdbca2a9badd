import { backoff } from "../../../base/backoff.js";
import { pause } from "../../../base/clock.js";
import { messageOf } from "../../../base/errors.js";
import { type Outage, OutageStore } from "../../../store/app/outage-store.js";
import type { CheckedSigner } from "../../../submit/signers/checked-signer.js";
import type { NetworkContext } from "../context.js";

const LOOK_MS = { first: 1_000, most: 5_000 };
/** So that an expired token is heard of before the next window, which may be a month away. */
const IDLE_PROBE_MS = 900_000;
/** A lost request or a change of leader should wake nobody. These take 11 seconds or more. */
const FAILED_PROBES = 4;

/** Sends one notice when a network's signer fails, and one when it signs again, whatever restarts there are. */
export class SignerWatch {
  /** What its outage is stored under. No network's id has a space. */
  private readonly subject: string;
  private failures = 0;
  private probedAt: number;
  /**
   * Whether a good signature here ends a stored outage. A replica whose signer has worked all along leaves it open,
   * since the trouble may be another's own, such as its token.
   */
  private mayEnd = true;

  constructor(
    private readonly context: NetworkContext,
    private readonly signer: CheckedSigner,
    /** Called when the signer has shown that it works. */
    private readonly onSigned: () => void,
  ) {
    this.subject = `signer ${signer.publicKey} ${context.network}`;
    // A config's signer has so far only shown its public key, which takes another permission than signing.
    this.probedAt = context.settings.signer ? -Infinity : context.clock.now();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { network, clock, leaseMs, logger } = this.context;
    while (!signal.aborted) {
      // The store's trouble is told elsewhere, and the next look makes up for this one.
      await this.look(signal).catch((error: unknown) => {
        logger.debug({ network, error: messageOf(error) }, "Cannot see to the signer for now");
      });
      await pause(clock, Math.min(backoff(LOOK_MS, this.failures + 1), leaseMs), signal);
    }
  }

  private async look(signal: AbortSignal): Promise<void> {
    const { network, database, clock, logger } = this.context;
    const { signer, subject } = this;
    this.mayEnd &&= (await new OutageStore(database).get(subject)) !== undefined;
    const isInDoubt = signer.problem !== undefined || this.failures > 0 || this.mayEnd;
    if (!isInDoubt && clock.now() - this.probedAt < IDLE_PROBE_MS) return;
    this.probedAt = clock.now();
    const cause = await signer.probe(signal).then(() => undefined, messageOf);
    if (signal.aborted) return;

    if (cause === undefined) {
      this.failures = 0;
      this.onSigned();
      const message = `The signer of ${network} signs again, and the calls that waited for it are being made`;
      if (this.mayEnd) await this.announce("operator.signer_recovered", message, (store) => store.end(subject));
      this.mayEnd = false;
      return;
    }
    if (++this.failures === 1) logger.info({ network, error: cause }, "The signer failed, and will be asked again");
    if (this.failures < FAILED_PROBES) return;
    this.mayEnd = true;
    const message = `The signer of ${network} does not sign, so calls wait until it does: ${cause}`;
    await this.announce("operator.signer_down", message, (store) => store.begin(subject, 0));
  }

  private async announce(type: string, message: string, change: (store: OutageStore) => Promise<Outage | undefined>) {
    const { database, events, storeNotices } = this.context;
    const data = { operator: this.signer.publicKey };
    await database.transaction(async (transaction) => {
      const outage = await change(new OutageStore(transaction));
      if (outage)
        await storeNotices(transaction, [{ id: `${data.operator}:${outage.announcedAt}`, type, message, data }]);
    });
    events.emit("queued");
  }
}
