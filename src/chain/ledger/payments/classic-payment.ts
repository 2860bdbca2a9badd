// The payments of classic operations. Events would not do: they show a trade's legs as transfers, put the memo in the
// place of a muxed id and drop the issuer, and many nodes record none.
import { XdrReader } from "../../xdr/reader.js";
import { skipAsset, skipMuxedAccount } from "../../xdr/skip.generated.js";
import { viewOf, XdrError } from "../../xdr/walk.js";
import { required } from "../derive/applied-operation.js";
import { claimableBalances } from "../derive/entry-changes.js";
import type { Quantity } from "../movement.js";
import { spentOnFirstHop, successOf } from "../operation-result.js";
import type { OperationView } from "../views.js";
import type { AssetTokens } from "./asset-tokens.js";
import type { Outcome } from "./outcome.js";
import { accountAt, muxedIdOf, type Party, type Payment, type PaymentView, type Token } from "./payment.js";

const OperationType = {
  createAccount: 0,
  payment: 1,
  pathPaymentStrictReceive: 2,
  accountMerge: 8,
  pathPaymentStrictSend: 13,
  createClaimableBalance: 14,
  claimClaimableBalance: 15,
  clawback: 19,
  clawbackClaimableBalance: 20,
} as const;

const AMOUNT_SIZE = 8;

/** What an operation's own bytes tell of its payment. */
interface Layout {
  readonly sender?: Party;
  readonly recipient?: Party;
  /** Where the Asset that arrives starts, unless it is lumens or whatever a claimable balance held. */
  readonly asset: number | "native" | "held";
}

function layoutOf({ type, bytes, bodyAt, sourceAt }: OperationView): Layout | undefined {
  const view = viewOf(bytes);
  const at = bodyAt + 4;
  const paying = (destinationAt: number, asset: Layout["asset"] = skipMuxedAccount(view, destinationAt)) => ({
    sender: accountAt(bytes, sourceAt),
    recipient: accountAt(bytes, destinationAt),
    asset,
  });
  // An issuer that claws back is no destination, so the id of its source says nothing of the payment.
  const issuer = () => ({ ...accountAt(bytes, sourceAt), idAt: undefined });
  switch (type) {
    case OperationType.createAccount:
    case OperationType.accountMerge:
      return paying(at, "native");
    case OperationType.payment:
      return paying(at);
    case OperationType.pathPaymentStrictReceive:
    case OperationType.pathPaymentStrictSend:
      return paying(skipAsset(view, at) + AMOUNT_SIZE);
    case OperationType.createClaimableBalance:
      return { sender: accountAt(bytes, sourceAt), asset: at };
    case OperationType.claimClaimableBalance:
      return { recipient: accountAt(bytes, sourceAt), asset: "held" };
    case OperationType.clawback:
      return { sender: accountAt(bytes, skipAsset(view, at)), recipient: issuer(), asset: at };
    case OperationType.clawbackClaimableBalance:
      return { recipient: issuer(), asset: "held" };
    default:
      return undefined;
  }
}

/** Undefined for an operation of a type that pays nobody. */
export function classicPayment(operation: OperationView, outcome: Outcome, tokens: AssetTokens) {
  const layout = layoutOf(operation);
  return layout && new ClassicPayment(operation, layout, outcome, tokens);
}

/** `balance` is the claimable balance that stands in the place of a party. */
type Moved = Pick<Payment, "via" | "amount" | "sent"> & { readonly balance?: string };

class ClassicPayment implements PaymentView {
  readonly index = 0;
  readonly sender: Party | undefined;
  readonly recipient: Party | undefined;

  constructor(
    private readonly operation: OperationView,
    private readonly layout: Layout,
    private readonly outcome: Outcome,
    private readonly tokens: AssetTokens,
  ) {
    this.sender = layout.sender;
    this.recipient = layout.recipient;
  }

  token(): Token | undefined {
    const { operation, outcome, tokens } = this;
    const { asset } = this.layout;
    if (asset === "held" && !outcome.succeeded) return undefined;
    const token =
      typeof asset === "number"
        ? tokens.at(operation.bytes, asset)
        : tokens.named(asset === "held" ? this.held().asset : asset);
    if (!token && outcome.succeeded) throw new XdrError("a successful operation names an invalid asset");
    return token;
  }

  read(): Payment | undefined {
    if (!this.outcome.succeeded) return undefined;
    const { via, amount, sent, balance = "" } = this.moved();
    if (amount <= 0n) return undefined;
    const { sender, recipient } = this;
    return { from: sender ?? balance, to: recipient ?? balance, muxedId: muxedIdOf(recipient), amount, via, sent };
  }

  private moved(): Moved {
    const { name, args } = this.operation.body;
    const result = () => this.outcome.resultOf(this.operation);
    switch (name) {
      case "CreateAccount":
        return { via: "create_account", amount: args.starting_balance };
      case "Payment":
        return { via: "payment", amount: args.amount };
      case "PathPaymentStrictReceive": {
        const { offers, last } = successOf(result(), "path_payment_strict_receive");
        const sent = { asset: args.send_asset, amount: spentOnFirstHop(offers) ?? last.amount };
        return { via: "path_payment", amount: last.amount, sent };
      }
      case "PathPaymentStrictSend": {
        const { last } = successOf(result(), "path_payment_strict_send");
        return { via: "path_payment", amount: last.amount, sent: { asset: args.send_asset, amount: args.send_amount } };
      }
      case "AccountMerge":
        return { via: "merge", amount: successOf(result(), "account_merge") };
      case "CreateClaimableBalance": {
        const balance = successOf(result(), "create_claimable_balance");
        return { via: "claimable_balance", amount: args.amount, balance };
      }
      case "ClaimClaimableBalance":
        return { via: "claimable_balance", amount: this.held().amount, balance: args.balance_id };
      case "Clawback":
        return { via: "clawback", amount: args.amount };
      case "ClawbackClaimableBalance":
        return { via: "clawback", amount: this.held().amount, balance: args.balance_id };
      default:
        throw new Error(`${name} has the layout of a payment, and no reading`);
    }
  }

  /** The operation names only the id. What the balance held is in the entry that it removed. */
  private held(): Quantity {
    const { operation, outcome } = this;
    const id = new XdrReader(operation.bytes, operation.bodyAt + 4).balanceId();
    return required(outcome.changesOf(operation).of(claimableBalances).get(id)?.before, "claimable balance");
  }
}
