import { parseAddress } from "../../xdr/address.js";
import { INVOKE_HOST_FUNCTION } from "../calls/calls.js";
import { successOf } from "../operation-result.js";
import type { OperationView } from "../views.js";
import { AssetTokens } from "./asset-tokens.js";
import { classicPayment } from "./classic-payment.js";
import { contractPayment } from "./contract-payment.js";
import type { Outcome } from "./outcome.js";
import type { Party, PaymentView } from "./payment.js";

const INFLATION = 9;
const NONE: readonly PaymentView[] = [];

/**
 * Finds payments in what every source has of a transaction: its envelope, its results and its own meta. It needs
 * nothing else of the ledger. It and its views throw XdrError where those cannot be read.
 */
export class PaymentFinder {
  private readonly tokens: AssetTokens;

  constructor(networkPassphrase: string) {
    this.tokens = new AssetTokens(networkPassphrase);
  }

  /** In the order in which they were made. */
  in(operation: OperationView, outcome: Outcome): readonly PaymentView[] {
    if (operation.type === INVOKE_HOST_FUNCTION) return outcome.succeeded ? this.ofContracts(operation, outcome) : NONE;
    if (operation.type === INFLATION) return outcome.succeeded ? this.payouts(operation, outcome) : NONE;
    const payment = classicPayment(operation, outcome, this.tokens);
    return payment ? [payment] : NONE;
  }

  /** A deployment counts too, since a constructor can pay. */
  private ofContracts(operation: OperationView, outcome: Outcome): PaymentView[] {
    const payments = outcome.contractEvents().map((event) => contractPayment(event, operation, this.tokens));
    return payments.filter((payment) => payment !== undefined);
  }

  private payouts(operation: OperationView, outcome: Outcome): PaymentView[] {
    return successOf(outcome.resultOf(operation), "inflation").map(({ destination, amount }, index) => {
      const to: Party = { kind: "account", bytes: parseAddress(destination).payload, keyAt: 0 };
      return {
        index,
        sender: undefined,
        recipient: to,
        token: () => this.tokens.named("native"),
        read: () => (amount > 0n ? { from: null, to, muxedId: null, amount, via: "inflation" } : undefined),
      };
    });
  }
}
