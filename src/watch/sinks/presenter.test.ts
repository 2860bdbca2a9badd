import { expect, test } from "vitest";
import { alert, PAYER, presenter, XLM_CONTRACT } from "../../../test/support/alerts.js";
import { noticeMessage } from "../outbox/message.js";
import { formatUnits } from "./amounts.js";
import { clip } from "./digest.js";
import { templateMistake } from "./template.js";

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

test("a template's mistakes are named", () => {
  expect(templateMistake("{{arg.to}}")).toBe('has no value called "arg". Did you mean "args"?');
  expect(templateMistake("{{#args}}")).toMatch(/Unclosed section/);
  expect(templateMistake("{{args.to}} {{amounts.amount}}")).toBeUndefined();
});

test("clipping never splits a character", () => {
  expect(clip("ab😀cd", 4)).toBe("ab…");
});
