import { accountKeyAt } from "../envelope.js";
import type { Quantity } from "../movement.js";

export const VIAS = [
  "payment",
  "path_payment",
  "create_account",
  "merge",
  "claimable_balance",
  "clawback",
  "inflation",
  "contract",
] as const;

/** An account or a contract, as offsets into the bytes that name it. */
export interface Party {
  readonly kind: "account" | "contract";
  readonly bytes: Buffer;
  /** Where its 32 bytes start, and the 8 of the id that makes it an M or a W address. */
  readonly keyAt: number;
  readonly idAt?: number;
}

export interface Token {
  readonly contractId: string;
  /** `native` or `CODE:ISSUER`; null unless the contract is that asset's own. */
  readonly asset: string | null;
}

/** Where a payment came from or went: a party, or the StrKey of a claimable balance. */
export type Holder = Party | string;

/** Value that reached someone. */
export interface Payment {
  /** Null for what nobody gave: inflation, and a mint of a token that has no issuer. */
  readonly from: Holder | null;
  readonly to: Holder;
  readonly muxedId: bigint | null;
  readonly amount: bigint;
  readonly via: (typeof VIAS)[number];
  /** What a path payment took from its sender. */
  readonly sent?: Quantity;
}

/** What may be a payment. Its parties are known from bytes alone, and its methods cost more in the order given. */
export interface PaymentView {
  /** Tells it from its operation's other payments, whatever the source. */
  readonly index: number;
  /** Absent where it is a claimable balance, or nobody. */
  readonly sender: Party | undefined;
  readonly recipient: Party | undefined;
  /** Undefined if that shows it to be no payment. */
  token(): Token | undefined;
  /** Undefined if it moved nothing: its transaction failed, or its amount is not above zero. */
  read(): Payment | undefined;
}

/** The AccountID or MuxedAccount at `at`. */
export function accountAt(bytes: Buffer, at: number): Party {
  const keyAt = accountKeyAt(bytes, at);
  return { kind: "account", bytes, keyAt, idAt: keyAt === at + 4 ? undefined : at + 4 };
}

export function muxedIdOf(party: Party | undefined): bigint | null {
  return party?.idAt === undefined ? null : party.bytes.readBigUInt64BE(party.idAt);
}
