import { doubtAbout, parseAsset, tokenIdOf } from "../payments/listed-assets.js";
import { PARTY_KINDS, PaymentMatcher } from "../payments/match-payments.js";
import { paymentParams } from "../payments/payment-record.js";
import { DIRECTIONS, type SelectedPayments } from "../payments/selected-payments.js";
import { choiceKey, type ListKey, listKey, type SelectorKey, switchKey } from "../selecting/selector-key.js";
import type { KindSelection, OccurrenceKind } from "./kind.js";

type Key =
  SelectorKey<"payments", boolean> | SelectorKey<"direction", SelectedPayments["direction"]> | ListKey<"assets">;

const keys: readonly Key[] = [
  switchKey("payments", "--payments", "one record each time value reaches someone"),
  {
    ...choiceKey("direction", "--direction <way>", "payments to the addresses, from them, or either", DIRECTIONS),
    description: "Payments to `addresses`, from them, or by default both",
    requires: ["payments", "addresses"],
  },
  {
    ...listKey("assets", "--asset <asset>", "payments of native, CODE:ISSUER or a token's id"),
    description: "The payments' assets: `native` or `XLM`, `CODE:ISSUER` or `CODE-ISSUER`, or a token's `C…` id",
    requires: ["payments"],
  },
];

const NOT_A_PARTY = "the addresses of payments are their parties, and this is an asset. List it under assets (--asset)";

/** Value that reached someone, however it was paid. It tells again what operations and events do, so it must be asked for. */
export const payment: OccurrenceKind<"payment", Key, KindSelection & SelectedPayments> = {
  name: "payment",
  // The daemon decodes a ledger's transactions before its events, and payments are read from transactions.
  order: 3,
  keys,
  hasEnvelope: true,

  select({ payments = false, direction = "both", assets }, { networkPassphrase }) {
    const listed = assets?.map(parseAsset);
    return {
      direction,
      assets: listed,
      tokens: listed && new Set(listed.map((asset) => tokenIdOf(asset, networkPassphrase))),
      networkPassphrase,
      isEmpty: !payments,
      names: ["payment"],
      schemas: [{ schema: "Payment", params: paymentParams }],
      declared: ["payment", "Payment"],
      addressLetters: "C",
      doubts: listed?.flatMap(doubtAbout),
      canHave: ({ kind }) => PARTY_KINDS.includes(kind),
      whyNotOn: (spec) => ["catalog" in spec ? NOT_A_PARTY : undefined],
    };
  },

  createMatcher: (subscribed) => new PaymentMatcher(subscribed),
};
