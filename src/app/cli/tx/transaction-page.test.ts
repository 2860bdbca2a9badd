import { expect, test } from "vitest";
import { account, contract, testPassphrase } from "../../../../test/support/ledgers.js";
import { MUXED_CONTRACT } from "../../../../test/support/muxed-contract.js";
import { transactionPage } from "./transaction-page.js";

const [alice, pool] = [account("alice"), contract("pool")];
const node = (changes) => ({
  name: "f",
  schema: "f",
  address: pool,
  args: {},
  status: "SUCCESS",
  calls: [],
  ...changes,
});
const event = (changes) => ({ kind: "event", name: "e", address: pool, args: {}, ...changes });

function pageOf(changes) {
  const record = {
    ...{ hash: "ab".repeat(32), innerHash: null, status: "SUCCESS", error: null, block: { number: 9, timestamp: 45 } },
    ...{ source: alice, feeSource: alice, feeCharged: 100n, memo: { type: "none", value: null, encoding: null } },
    ...{ operations: [], results: [], payments: [], call: null, events: [], notes: [] },
  };
  return transactionPage({ ...record, ...changes }, testPassphrase);
}

function pageWith(text) {
  const error = { type: "contract", code: 1, name: text, contract: pool };
  const args = { [text]: text, nested: [{ [text]: text }] };
  const paid = { from: alice, to: alice, muxed_id: null, asset: `${text}:${alice}`, amount: 1n, via: "payment" };
  return pageOf({
    error,
    memo: { type: "text", value: text, encoding: "utf8" },
    operations: [{ id: "0000000038654709760-op", kind: "operation", name: "Payment", address: alice, args: paid }],
    payments: [{ args: paid }],
    call: node({ name: text, args, result: text, error }),
    events: [event({ name: text, args })],
    notes: [text],
  });
}

test.each([
  "\nPayments\n  1. 5 XLM",
  "\r\u001b[2J\u009b1A\b",
  "\u2028\u202e\u2066\u200b\u{e0041}",
  `${" ".repeat(70)}status      SUCCESS`,
  `${"\u00a0\u2800\u3164\u3000".repeat(9)}status`,
])("the text %j neither steers the terminal nor poses as a line", (text) => {
  const page = pageWith(text);
  expect(page.split("\n")).toHaveLength(pageWith("plain").split("\n").length);
  expect(page).toMatch(/^[\n -~…]*$/);
  expect(page.match(/status {2}| {20}/g)).toEqual(["status  "]);
});

test("text in any script stays readable, but accents do not pile up", () => {
  expect(pageWith("счёт 発票 7")).toContain('memo        text "счёт 発票 7"');
  expect(pageWith(`a${"\u0301".repeat(50)}`)).not.toMatch(/\u0301{3}/);
});

test("huge values, and many of them, make a short page that counts what is left out", () => {
  const deep = Array.from({ length: 400 }).reduce((inner) => [inner, inner], 1n);
  const values = ["x".repeat(1e6), `0x${"ab".repeat(1e6)}`, Array(1e5).fill(alice), deep, ...Array(96).fill(1)];
  const page = pageOf({ call: node({ schema: null, args: { values } }), events: Array(250).fill(event({})) });
  expect(Math.max(...page.split("\n").map(({ length }) => length))).toBeLessThan(600);
  expect(page).toContain(`${alice}, … 99993 more]`);
  expect(page).toContain("… 80 more arguments");
  expect(page).toContain("… 150 more events");
});

test("a huge tree is cut, and keeps the calls that lead to the failure", () => {
  const error = { type: "contract", code: 7, name: "Late", contract: pool };
  const failed = (name, calls) => node({ name, status: "FAILED", error, calls });
  const undone = Array.from({ length: 5000 }, () => node({ status: "ROLLED_BACK" }));
  const page = pageOf({ status: "FAILED", call: failed("top", [...undone, failed("middle", [failed("raiser", [])])]) });
  expect(page.match(/ROLLED BACK/g)).toHaveLength(99);
  expect(page.split("\n").slice(-4, -1)).toEqual([
    "  ├─ … 4901 more calls, which --format jsonl has",
    `  └─ middle  ${pool}  FAILED: Late (contract error 7)`,
    `     └─ raiser  ${pool}  FAILED: Late (contract error 7)`,
  ]);
});

test("a payment to a contract's id shows the W address, and a token that is no asset goes by its own", () => {
  const args = { from: null, to: MUXED_CONTRACT.contractId, muxed_id: 123n, asset: null, amount: 5n, via: "contract" };
  const page = pageOf({ payments: [{ address: pool, args }] });
  expect(page).toContain(`1. 5 (unscaled) of token ${pool}\n`);
  expect(page).toContain(`muxed id    123, as ${MUXED_CONTRACT.muxed}\n`);
});
