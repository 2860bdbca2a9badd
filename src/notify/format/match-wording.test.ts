import { Asset, Networks } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { alert, PAYER, presenter, transfer, XLM_CONTRACT } from "../../../test/support/alerts.js";
import { matchMessage } from "../outbox/message.js";
import { TokenDecimals } from "./token-decimals.js";

const ISSUER = "GA5ZSEJYB37JRC5AVCIA5MOP4RHTM335X2KGX3IHOJAPP5RE34K4KZVN";
const TOKEN = "CAJJZSGMMM3PD7N33TAPHGBUGTB43OC73HVIK2L2G6BNGGGYOSSYBXBD";
const contractOf = (code) => new Asset(code, ISSUER).contractId(Networks.PUBLIC);
const tx = { hash: "ab", status: "SUCCESS" };

function payment(address, changes) {
  const args = { from: PAYER, to: ISSUER, muxed_id: null, asset: null, amount: 12_500_000n, units: null, sent: null };
  const memo = { type: "text", value: "inv-7" };
  return alert(7, { kind: "payment", name: "payment", address, args: { ...args, ...changes }, tx: { ...tx, memo } });
}

test("a monitor's severity leads the title", () => {
  const { title } = presenter()(matchMessage("mainnet", "big", transfer(7), "critical"));
  expect(title).toBe("[critical] big: transfer of 1,234.5000001 XLM");
});

test("a payment says what arrived, from whom, for whom and how", () => {
  const sent = { asset: "native", amount: 51_000_000n };
  const paid = payment(contractOf("USDC"), { asset: `USDC:${ISSUER}`, muxed_id: 42n, via: "path_payment", sent });
  expect(presenter({ decimals: 2 })(paid).text.split("\n").slice(0, -2)).toEqual([
    "big: payment of 1.25 USDC",
    `asset: USDC:${ISSUER}`,
    `from: ${PAYER}`,
    `to: ${ISSUER}`,
    "muxed id: 42",
    "via: path_payment",
    "sent: 5.1 XLM",
    "memo: inv-7",
    `token: ${contractOf("USDC")}`,
  ]);
  expect(presenter({ template: "{{amounts.amount}} for {{amounts.sent}}" })(paid).text).toBe("1.25 USDC for 5.1 XLM");
});

test.each([null, "native", `USDC:${ISSUER}`])("a token whose asset is given as %s goes by its address", (asset) => {
  const paid = payment(TOKEN, { asset });
  expect(presenter()(paid).title).toBe("big: payment of 12500000 (unscaled) of token CAJJ…BXBD");
  expect(presenter()(paid).text).not.toMatch(/USDC|XLM|native/);
  expect(presenter({ decimals: 6, template: "{{amounts.amount}}" })(paid).text).toBe("12.5 of token CAJJ…BXBD");
});

test("an asset that is issued under the code XLM does not pass for lumens", () => {
  const changes = { asset: `XLM:${ISSUER}`, amount: 10_000_000n };
  const alerts = [payment(contractOf("XLM"), changes), alert(7, { address: contractOf("XLM"), args: changes })];
  for (const each of alerts) expect(presenter()(each).title).toContain("of 1 XLM issued by GA5Z…KZVN");
});

test("only the token of a payment that is in no asset is asked for its decimals", async () => {
  const asked = [];
  const tokens = new TokenDecimals(async (_network, token) => void asked.push(token), { now: () => 0 });
  const unknownKind = alert(7, { kind: "other", address: contractOf("A"), args: { amount: 1n } });
  await tokens.learn([payment(XLM_CONTRACT, { asset: "native" }), payment(TOKEN, {}), unknownKind], () => true);
  expect(asked).toEqual([TOKEN]);
});

test("nothing is scaled in a kind that this release does not know", () => {
  expect(presenter({ decimals: 2 })(alert(7, { kind: "other" })).text).toContain("amount (unscaled): 12345000001\n");
});

const call = (changes) => alert(7, { kind: "function_call", name: "submit", address: TOKEN, args: {}, ...changes });

test("a nested call names its caller, and a call its result unless that is void", () => {
  expect(presenter()(call({ caller: XLM_CONTRACT, depth: 2, result: { shares: 5n } })).line).toBe(
    'big: submit, called by: CAS3…OWMA, at depth 2, call result: {"shares":"5"} (ledger 7)',
  );
  expect(presenter()(call({ result: null })).line).toBe("big: submit (ledger 7)");
  expect(presenter({ decimals: 1 })(call({ args: { amount: 10n }, result: 30n })).text).toContain(
    "amount: 1\ncall result (unscaled): 30\n",
  );
});

test.each([
  [
    { type: "contract", code: 10, name: "BalanceError", contract: XLM_CONTRACT },
    "(failed): BalanceError (contract error 10), failed in: CAS3…OWMA",
  ],
  [{ type: "budget", code: 5, name: null, contract: null }, "(failed): budget error 5"],
  [undefined, "(failed)"],
])("the error %j is shown", (error, shown) => {
  expect(presenter()(call({ tx: { ...tx, status: "FAILED", error } })).line).toBe(`big: submit ${shown} (ledger 7)`);
});
