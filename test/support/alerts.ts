import { Networks } from "@stellar/stellar-sdk";
import type { Decimals } from "../../src/notify/format/amounts.js";
import { createPresenter } from "../../src/notify/format/presenter.js";
import { matchMessage } from "../../src/notify/outbox/message.js";

export const XLM_CONTRACT = "CAS3J7GYLGXMF6TDJBBYYSE3HQ6BBSMLNUQ34T6TZMYMW2EVH34XOWMA";
export const PAYER = "GA3K2B4RB3O3H7LEE2NJ3IWPZ7JJNUFOZC2NSOCMOVIJSQSXBJAKHXSM";

/** A mainnet XLM transfer in the given ledger. */
export function transfer(ledger: number, changes = {}) {
  return {
    id: `${(BigInt(ledger) << 32n).toString().padStart(19, "0")}-0000000000`,
    kind: "event" as const,
    name: "transfer",
    schema: "Transfer",
    address: XLM_CONTRACT,
    args: { from: PAYER, to: PAYER, asset: "native", amount: 12_345_000_001n },
    block: { number: ledger, timestamp: 1_781_828_452 },
    tx: { hash: "ab".repeat(32), status: "SUCCESS" as const },
    ...changes,
  };
}

export function alert(ledger: number, changes = {}, monitor = "big") {
  return matchMessage("mainnet", monitor, transfer(ledger, changes));
}

export function presenter(options: { template?: string; decimals?: Decimals } = {}) {
  return createPresenter({ ...options, passphraseOf: () => Networks.PUBLIC, decimalsOf: () => options.decimals });
}
