import { Networks } from "@stellar/stellar-sdk";
import type { Decimals } from "../../src/notify/format/amounts.js";
import { createPresenter } from "../../src/notify/format/presenter.js";
import { alarmMessage, matchMessage, noticeMessage } from "../../src/notify/outbox/message.js";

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

/** The alarm of a monitor `float` that was raised in ledger 10, unless `changes` say otherwise. */
export function alarm(changes = {}, type = "monitor.alarm") {
  const data = { monitor: "float", network: "mainnet", condition: "read", raisedIn: 10, ledger: 10 };
  return alarmMessage(type, { ...data, message: "result < 500 holds", ...changes }, 1_781_828_452);
}

export function resolution(changes = {}) {
  return alarm({ ledger: 22, message: "result < 500 no longer holds", ...changes }, "monitor.resolved");
}

export function notice(type: string, changes = {}, network = "mainnet") {
  return noticeMessage(network, { id: "1", type, message: "Something happened", ...changes }, 0);
}

/** `own` is the template of every monitor. */
export function presenter(options: { template?: string; own?: string; decimals?: Decimals } = {}) {
  return createPresenter({
    template: options.template,
    templateOf: () => options.own,
    passphraseOf: () => Networks.PUBLIC,
    decimalsOf: () => options.decimals,
  });
}
