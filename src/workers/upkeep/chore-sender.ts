import type { Logger } from "../../base/logger.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { TipWatcher } from "../../chain/rpc/tip/tip.js";
import { AccountReader } from "../../submit/channels/accounts.js";
import { resolveFate } from "../../submit/fate/fate.js";
import { DEFAULT_CONFIRM_TIMEOUT_MS, type FlightContext } from "../../submit/sending/flight.js";
import type { NetworkSigner } from "../../submit/signers/signer.js";
import type { Fate, SignedAttempt } from "../../submit/submitter.js";
import type { Owner } from "../channels/channel-store.js";
import type { ChoreJournal } from "./journal.js";

export interface ChoreSenderOptions {
  network: string;
  client: SorobanRpcClient;
  tip: TipWatcher;
  history: LedgerHistory;
  signer: NetworkSigner;
  /** Whether every call that wants an account in this ledger has got one. */
  mayTakeAccount: (tip: number) => Promise<boolean>;
  /** Called when a chore has given its account back. */
  onFreed: () => void;
  logger: Logger;
}

/** What anchors and slices have in common: one is in flight at a time, and any process may conclude it. */
export abstract class ChoreSender<Options extends ChoreSenderOptions> {
  readonly owner: Owner;
  protected readonly context: FlightContext;

  constructor(
    protected readonly options: Options,
    private readonly journal: Pick<ChoreJournal, "inFlight" | "finish">,
  ) {
    const { network, client, signer, history: archive } = options;
    const { networkPassphrase, publicKey: operator } = signer;
    this.owner = { network, operator };
    const accounts = new AccountReader(client);
    this.context = { ...options, accounts, archive, networkPassphrase, confirmTimeoutMs: DEFAULT_CONFIRM_TIMEOUT_MS };
  }

  /** One look at the journal's chore, whoever signed it. Undefined if there is none. */
  async conclude(tip: number, signal: AbortSignal): Promise<Fate | undefined> {
    const attempts = await this.journal.inFlight(this.owner);
    const last = attempts.at(-1);
    if (!last) return undefined;
    const fate = await resolveFate(this.context, attempts, { minLedger: tip, signal });
    if (fate.kind === "pending") {
      // Its signer may have died between the journal and the send.
      await this.options.client.sendTransaction(last.envelopeXdr, { signal }).catch(() => "no answer proves anything");
    }
    await this.finish(attempts, fate);
    return fate;
  }

  /** Gives the account back, unless the transaction may still land. */
  protected async finish(attempts: readonly SignedAttempt[], fate: Fate): Promise<void> {
    if (fate.kind === "pending") return;
    await this.journal.finish(this.owner, attempts, fate);
    this.options.onFreed();
  }
}
