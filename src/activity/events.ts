import { isIssuer, type LedgerMovements, type Movement, type Quantity } from "../chain/ledger/movement.js";
import type { LedgerSlice } from "../chain/ledger/views.js";
import { movementReader } from "./movements.js";

export const EVENT_TYPES = [
  "payment_sent",
  "payment_received",
  "payment_self",
  "mint",
  "burn",
  "clawback",
  "fee",
  "set_authorized",
] as const;
export type VerificationEventType = (typeof EVENT_TYPES)[number];

/** One thing that one address did, or had done to it. */
export interface VerificationEvent {
  readonly ledger: number;
  /** Unix seconds. */
  readonly closeTime: number;
  readonly kind: VerificationEventType;
  /** An account is in G form. */
  readonly subject: string;
  /** The other end of a payment that was sent or received. */
  readonly counterparty: string | null;
  /** `native` or `CODE:ISSUER`. */
  readonly asset: string;
  /** Stroops, never negative: the kind gives the direction. */
  readonly amount: bigint;
  /** Set for `set_authorized`. */
  readonly authorized: boolean | null;
  readonly txHash: string;
  /** Set for a path payment to oneself: what was given in exchange for `amount`. */
  readonly spent?: Quantity;
}

/** The one mapping from what moved to who did what, for every export and for the RPC. */
export function eventsOf({ sequence: ledger, closeTime, transactions }: LedgerMovements): VerificationEvent[] {
  const events: VerificationEvent[] = [];
  for (const { hash: txHash, movements } of transactions) {
    const event = (
      kind: VerificationEventType,
      subject: string,
      { asset, amount }: Quantity,
      counterparty: string | null = null,
      authorized: boolean | null = null,
    ): VerificationEvent => ({ ledger, closeTime, kind, subject, counterparty, asset, amount, authorized, txHash });

    const ofPayment = (payment: Movement & { type: "payment" }): VerificationEvent[] => {
      const { from, to, asset, spent } = payment;
      if (from === to) return [{ ...event("payment_self", from, payment), ...(spent && { spent }) }];
      // Asset contracts called these transfers before protocol 23, and exports differ on whether they rename them.
      if (!spent && isIssuer(from, asset)) return [event("mint", to, payment)];
      if (!spent && isIssuer(to, asset)) return [event("burn", from, payment)];
      return [event("payment_sent", from, spent ?? payment, to), event("payment_received", to, payment, from)];
    };

    for (const movement of movements) {
      if (movement.type === "payment") {
        events.push(...ofPayment(movement));
      } else {
        const authorized = movement.type === "set_authorized" ? movement.authorized : null;
        events.push(event(movement.type, movement.holder, movement, null, authorized));
      }
    }
  }
  return events;
}

/**
 * Gives the function that lists a ledger's `VerificationEvent`s, in apply order.
 *
 * @example
 * const toEvents = activityMapper(await reader.networkPassphrase());
 * for await (const ledger of reader.ledgers({ from: 63092982, to: 63092996 })) console.log(toEvents(ledger));
 */
export function activityMapper(networkPassphrase: string): (ledger: LedgerSlice) => VerificationEvent[] {
  const read = movementReader(networkPassphrase);
  return (ledger) => eventsOf(read(ledger));
}
