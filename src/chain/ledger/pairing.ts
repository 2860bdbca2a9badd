import { InputError, SiderealError } from "../../base/errors.js";
import { knownNetwork, knownPassphrase } from "../networks.js";
import { MAY_BE_NEWER } from "../protocol.js";
import { networkId } from "../xdr/address.js";
import type { Envelope } from "./envelope.js";
import type { TransactionView } from "./views.js";

export function undecodableLedger(sequence: number | undefined, reason: string, cause?: unknown): SiderealError {
  const subject = sequence === undefined ? "The ledger data" : `Ledger ${sequence}`;
  return new SiderealError("ledger_undecodable", `${subject} cannot be read: ${reason}`, {
    hint: MAY_BE_NEWER,
    cause,
  });
}

/** Joins a ledger's envelopes, which are in set order, to its results, which are in apply order, by hash. */
export class Pairing<Listed extends TransactionView = TransactionView> {
  readonly envelopes: Envelope[] = [];
  private index: { network: Buffer; byHash: Map<string, TransactionView> } | undefined;
  private byTransaction: Map<TransactionView, Envelope> | undefined;

  constructor(
    private readonly sequence: number,
    private readonly networkPassphrase: string,
    readonly transactions: readonly Listed[],
  ) {}

  transactionOf(envelope: Envelope): TransactionView {
    this.index ??= {
      network: networkId(this.networkPassphrase),
      byHash: new Map(this.transactions.map((transaction) => [transaction.hash, transaction])),
    };
    const transaction = this.index.byHash.get(envelope.hashOn(this.index.network));
    if (!transaction) throw this.mismatch(this.index.byHash);
    return transaction;
  }

  envelopeOf(transaction: TransactionView): Envelope {
    this.byTransaction ??= new Map(this.envelopes.map((envelope) => [envelope.transaction, envelope]));
    const envelope = this.byTransaction.get(transaction);
    if (!envelope) throw undecodableLedger(this.sequence, `transaction ${transaction.hash} has no envelope`);
    return envelope;
  }

  /** A wrong passphrase makes every hash miss; damage, only some. */
  private mismatch(byHash: Map<string, TransactionView>): SiderealError {
    const fits = (passphrase: string | undefined) => {
      const network = networkId(passphrase ?? "");
      return this.envelopes.some((envelope) => byHash.has(envelope.hashOn(network)));
    };
    if (fits(this.networkPassphrase)) return undecodableLedger(this.sequence, "an envelope's hash matches no result");
    const given = knownNetwork(this.networkPassphrase) ?? JSON.stringify(this.networkPassphrase);
    const actual = ["mainnet", "testnet", "futurenet"].find((name) => fits(knownPassphrase(name)));
    const evidence = actual ? `it is from ${actual}` : "its transactions do not hash to their results";
    return new InputError("wrong_network", `Ledger ${this.sequence} is not from the network ${given}: ${evidence}`, {
      hint: `Give ${actual ?? "the right name or passphrase"} as the network.`,
    });
  }
}
