import { expect, test } from "vitest";
import { alert, PAYER, presenter, transfer, XLM_CONTRACT } from "../../../test/support/alerts.js";
import { noticeMessage } from "../outbox/message.js";
import { formatUnits } from "./amounts.js";
import { clip } from "./clip.js";
import { templateMistake } from "./template.js";
import { TokenDecimals } from "./token-decimals.js";

const USDC = "USDC:GA5ZSEJYB37JRC5AVCIA5MOP4RHTM335X2KGX3IHOJAPP5RE34K4KZVN";
const USDC_CONTRACT = "CCW67TSZV3SSS2HXMBQ5JFGCKJNXKZM7UQUWUZPUTHXSTZLEO7SJMI75";
const OTHER_CONTRACT = "CAJJZSGMMM3PD7N33TAPHGBUGTB43OC73HVIK2L2G6BNGGGYOSSYBXBD";

test("the default message has the amount in whole units and an explorer link", () => {
  expect(presenter()(alert(7)).text.split("\n")).toEqual([
    "big: transfer of 1,234.5000001 XLM",
    `from: ${PAYER}`,
    `to: ${PAYER}`,
    "asset: native",
    "amount: 1,234.5000001 XLM",
    `contract: ${XLM_CONTRACT}`,
    "ledger: 7",
    `https://stellar.expert/explorer/public/tx/${"ab".repeat(32)}`,
  ]);
});

test("only USDC's own contract gets its amounts shown as USDC", () => {
  const args = { asset: USDC, amount: 50_000_000n };
  expect(presenter()(alert(7, { address: USDC_CONTRACT, args })).title).toBe("big: transfer of 5 USDC");
  expect(presenter()(alert(7, { address: OTHER_CONTRACT, args })).title).toBe("big: transfer");
  expect(presenter({ decimals: 6 })(alert(7, { address: OTHER_CONTRACT, args })).title).toBe("big: transfer of 50");
});

test("each amount of an operation is shown in its own asset", () => {
  const args = { send_asset: "native", send_max: 30_000_000n, dest_asset: USDC, dest_amount: 5_000_000n };
  const { text } = presenter()(alert(7, { kind: "operation", name: "PathPaymentStrictReceive", address: PAYER, args }));
  expect(text).toContain("send_max: 3 XLM\n");
  expect(text).toContain("dest_amount: 0.5 USDC\n");
});

test("a pool's deposit is in whole units, and an offer's id is not taken for an amount", () => {
  const operation = (name, args) => presenter({ decimals: 2 })(alert(7, { kind: "operation", name, args })).text;
  expect(operation("LiquidityPoolDeposit", { max_amount_a: 5_000_000n, max_amount_b: 20_000_000n })).toContain(
    "max_amount_a: 0.5\nmax_amount_b: 2\n",
  );
  expect(operation("ManageSellOffer", { selling: "native", amount: 1n, offer_id: 99n })).toContain("offer_id: 99\n");
});

const deposit = (args) => alert(7, { name: "deposit", address: OTHER_CONTRACT, args });

test("beside an amount in whole units, every integer that could pass for one is marked", () => {
  const args = { amount_in: 1_500_000n, shares: 2_500_000n, fees: [{ paid: 30n }], index: 2, note: "hi" };
  expect(presenter({ decimals: 6 })(deposit(args)).line).toBe(
    'big: deposit of 1.5, amount_in: 1.5, shares (unscaled): 2500000, fees (unscaled): [{"paid":"30"}], index: 2, note: hi (ledger 7)',
  );
});

test("a token's own decimals do not scale its other amounts, which may be of other tokens", async () => {
  const mint = { name: "mint", address: OTHER_CONTRACT, args: { amount: 1_500_000n, amount_a: 70n } };
  const tokens = new TokenDecimals(async () => 6, { now: () => 0 });
  await tokens.learn([alert(7, mint)], () => true);
  const decimals = tokens.of("mainnet", transfer(7, mint));
  expect(presenter({ decimals })(alert(7, mint)).text).toContain("amount: 1.5\namount_a (unscaled): 70\n");
});

test("an amount of unknown decimals is given as it is, and says so", () => {
  const message = deposit({ amount: 1_500_000n });
  expect(presenter()(message).text).toContain("amount (unscaled): 1500000\n");
  expect(presenter({ template: "Got {{amounts.amount}}" })(message).text).toBe("Got 1500000 (unscaled)");
});

test("a template can ask for any integer in the monitor's units", () => {
  const present = presenter({ template: "{{amounts.tokens_in}} {{amounts.fee}} {{args.fee}}", decimals: 6 });
  expect(present(deposit({ tokens_in: 1_500_000n, fee: 30 })).text).toBe("1.5 0.00003 30");
});

test("a value that an alert lacks is named, and a section stays silent about it", () => {
  const template = "{{args.amout}} {{{amounts.fee}}} {{args.asset}} {{tx.memo.value}}{{#args.fee}}fee{{/args.fee}}";
  expect(presenter({ template })(deposit({ asset: null }), (text) => text.replace("[", "\\[")).text).toBe(
    "\\[no args.amout] \\[no amounts.fee] \\[none] \\[no tx.memo.value]",
  );
});

test.each([
  ["hex", "to_muxed_id (hex): 0xff31\nmemo (hex): 0xff31\n"],
  ["utf8", "to_muxed_id: 0xff31\nmemo: 0xff31\n"],
])("a memo of the encoding %s is shown as %j", (encoding, shown) => {
  const tx = { hash: "ab", memo: { type: "text", value: "0xff31", encoding } };
  const args = { to_muxed_id: "0xff31", to_muxed_id_encoding: encoding };
  expect(presenter()(alert(7, { args, tx })).text).toContain(shown);
});

test.each([
  [0n, 7, "0"],
  [-1n, 7, "-0.0000001"],
  [1000n, 0, "1,000"],
  [2n ** 127n - 1n, 18, "170,141,183,460,469,231,731.687303715884105727"],
])("%s with %i decimals is %s", (amount, decimals, expected) => {
  expect(formatUnits(amount, decimals)).toBe(expected);
});

test("a template sees the occurrence, and no form of tag skips the escaping", () => {
  const template =
    "{{monitor}} {{args.note}} {{{args.note}}} {{&args.list}} {{#args.list}}[{{.}}]{{/args.list}} {{link}}";
  const { text } = presenter({ template })(alert(7, { args: { note: "<b>\n", list: ["<", "x"] } }), (raw) =>
    raw.replaceAll("<", "&lt;"),
  );
  expect(text).toBe(
    `big &lt;b>\\u000a &lt;b>\\u000a ["&lt;","x"] [&lt;][x] https://stellar.expert/explorer/public/tx/${"ab".repeat(32)}`,
  );
});

test("a notice is worded by itself, whatever the template", () => {
  const notice = noticeMessage("mainnet", { id: "1", type: "worker.rejected", workerId: "pay", message: "Empty" }, 0);
  expect(presenter({ template: "{{args.to}}" })(notice).text).toBe("pay: worker.rejected\nEmpty");
});

test("a long notice's line keeps the next step at its end, and is cut at 1,000 characters", () => {
  const lineOf = (message) =>
    presenter()(noticeMessage("mainnet", { id: "1", type: "source.halted", message }, 0)).line;
  expect(lineOf(`${"Why. ".repeat(80)}Start with a new store.`)).toMatch(/Start with a new store\.$/);
  expect(lineOf("x".repeat(5_000))).toHaveLength(1_000);
});

test("a template's mistakes are named", () => {
  expect(templateMistake("{{arg.to}}")).toBe('has no value called "arg". Did you mean "args"?');
  expect(templateMistake("{{#args}}")).toMatch(/Unclosed section/);
  expect(templateMistake("{{args.to}} {{amounts.amount}}")).toBeUndefined();
});

test("clipping never splits a character", () => {
  expect(clip("ab😀cd", 4)).toBe("ab…");
});
