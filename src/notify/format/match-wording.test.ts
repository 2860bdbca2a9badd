import { Asset, Networks } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { alert, PAYER, presenter, transfer, XLM_CONTRACT } from "../../../test/support/alerts.js";
import { corpusPath, hasCorpus } from "../../../test/support/corpus.js";
import { scan } from "../../watch/scan/scan.js";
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

test("a payment to an M address says for whom it is", () => {
  const paid = payment(contractOf("USDC"), { asset: `USDC:${ISSUER}`, muxed_id: 42n, via: "payment" });
  expect(presenter()(paid).text).toContain(`to: ${ISSUER}\nmuxed id: 42\nvia: payment\nmemo: inv-7\n`);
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

test("a result is left out if it is void, and marked where it could pass for whole units", () => {
  expect(presenter()(call({ result: null })).line).toBe("big: submit (ledger 7)");
  expect(presenter({ decimals: 1 })(call({ args: { amount: 10n }, result: 30n })).text).toContain(
    "amount: 1\ncall result (unscaled): 30\n",
  );
});

test("a failure that was queued without its error is still shown", () => {
  expect(presenter()(call({ tx: { ...tx, status: "FAILED" } })).line).toBe("big: submit (failed) (ledger 7)");
});

describe.skipIf(!hasCorpus)("on mainnet", () => {
  const USDC = `USDC:${ISSUER}`;

  async function messageOf(ledger, hash, options) {
    const where = `tx.hash.startsWith("${hash}")`;
    const found = [];
    const paths = [corpusPath("galexie-pubnet")];
    for await (const each of scan({ paths, from: ledger, to: ledger, where, ...options })) found.push(each);
    expect(found).toHaveLength(1);
    return matchMessage("mainnet", "m", found[0]);
  }
  const linesOf = (message) => presenter({ decimals: 2 })(message).text.split("\n");

  test("a payment says what arrived, from whom, for whom and how", async () => {
    expect(linesOf(await messageOf(63092982, "7861c473", { payments: true })).slice(0, -1)).toEqual([
      "m: payment of 13.27 USDC",
      `asset: ${USDC}`,
      "from: GCUQFZLONEYXUOJ442EIWQDWHKSU2OLCFKTLHZBWGGQOWWSJRVJDPS7E",
      "to: GAUA7XL5K54CC2DDGP77FJ2YBHRJLT36CPZDXWPM6MP7MANOGG77PNJU",
      "via: payment",
      `token: ${contractOf("USDC")}`,
      "ledger: 63092982",
    ]);
  });

  test("a path payment also says what it cost", async () => {
    const message = await messageOf(63092982, "ff088d90", { payments: true });
    expect(linesOf(message)).toEqual(
      expect.arrayContaining(["m: payment of 6,898.4742201 XLM", "sent: 1,598.8471719 USDC", "memo: 0"]),
    );
    expect(presenter({ template: "{{amounts.amount}} for {{amounts.sent}}" })(message).text).toBe(
      "6,898.4742201 XLM for 1,598.8471719 USDC",
    );
  });

  test("a nested call names its caller and its result", async () => {
    const options = { specs: [corpusPath("specs/blend-v2-pool.spec.xdr")], functions: ["submit"] };
    expect(presenter()(await messageOf(63092982, "be3afa2a", options)).text.split("\n")).toEqual(
      expect.arrayContaining([
        "m: submit",
        "called by: CDB2WMKQQNVZMEBY7Q7GZ5C7E7IAFSNMZ7GGVD6WKTCEWK7XOIAVZSAP, at depth 2",
        'call result: {"collateral":[],"liabilities":[],"supply":[{"key":1,"value":"90822363907026"}]}',
        `contract: ${TOKEN}`,
      ]),
    );
  });

  test("a failed call gives its error, by name if a spec has one, and who raised it", async () => {
    const failed = { functions: ["InvokeHostFunction"], nested: false, includeFailed: true };
    const specs = ["classic", corpusPath("specs/phoenix-pool-167ab414.spec.xdr")];
    const named = linesOf(await messageOf(63092992, "7126bac8", { ...failed, specs }));
    expect(named[0]).toBe("m: yeet (failed): SwapMinReceivedBiggerThanReturn (contract error 320)");
    expect(named).toContain("failed in: CBHCRSVX3ZZ7EGTSYMKPEFGZNWRVCSESQR3UABET4MIW52N4EVU6BIZX");
    expect(linesOf(await messageOf(63092992, "7126bac8", failed))[0]).toBe("m: yeet (failed): contract error 320");
  });

  test("a failed operation gives its result code", async () => {
    const message = await messageOf(63092982, "7e95adf3", { operations: ["Payment"], includeFailed: true });
    expect(linesOf(message)[0]).toBe("m: Payment of 4 QUSD (failed): no_trust (payment error -6)");
    expect(presenter()(message).text).not.toContain("failed in");
  });
});
