import { Asset, Networks } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { alert, PAYER, presenter, XLM_CONTRACT } from "../../../test/support/alerts.js";
import { classicOperations } from "../../decode/catalogs/classic.js";
import { matchSummary } from "./match-summary.js";

const ISSUER = "GA5ZSEJYB37JRC5AVCIA5MOP4RHTM335X2KGX3IHOJAPP5RE34K4KZVN";
const TOKEN = "CAJJZSGMMM3PD7N33TAPHGBUGTB43OC73HVIK2L2G6BNGGGYOSSYBXBD";
const USDC = `USDC:${ISSUER}`;
const USDC_CONTRACT = new Asset("USDC", ISSUER).contractId(Networks.PUBLIC);

const summaryOf = (changes, decimals?) =>
  matchSummary(JSON.parse(alert(7, changes).body).data.occurrence, Networks.PUBLIC, decimals);
const titleOf = (changes, decimals?) => presenter({ decimals })(alert(7, changes)).title;
const labelsOf = ({ fields }) => fields.map(({ label }) => label);

/** Each integer is one unit, but for these. */
const VALUES = {
  ...{ destination: ISSUER, from: ISSUER, asset: USDC, line: USDC, selling: USDC, buying: "native" },
  ...{ send_asset: "native", dest_asset: USDC, send_amount: 20_000_000n, dest_amount: 30_000_000n },
};
function operation(name: string) {
  const { params } = classicOperations.find((known) => known.name === name);
  const args = params.map(({ name: key, shape }) => [
    key,
    VALUES[key] ?? (shape.kind === "integer" ? 10n ** 7n : null),
  ]);
  return { kind: "operation", name, address: PAYER, args: Object.fromEntries(args) };
}

test("of all the operations, only those that fix what they move have an amount, in sinks too", () => {
  const moved = {
    CreateAccount: "1 XLM",
    Payment: "1 USDC",
    PathPaymentStrictReceive: "3 USDC",
    PathPaymentStrictSend: "2 XLM",
    CreateClaimableBalance: "1 USDC",
    Clawback: "1 USDC",
  };
  expect(classicOperations).toHaveLength(26);
  for (const { name } of classicOperations) {
    expect(summaryOf(operation(name)).amount, name).toBe(moved[name] ?? null);
    expect(titleOf(operation(name))).toBe(moved[name] ? `big: ${name} of ${moved[name]}` : `big: ${name}`);
  }
});

test("a limit is still there, under a label that says what it is", () => {
  expect(summaryOf(operation("PathPaymentStrictReceive")).fields).toContainEqual({ label: "send_max", value: "1 XLM" });
  expect(summaryOf(operation("ChangeTrust")).fields).toContainEqual({ label: "limit", value: "1 USDC" });
  expect(presenter()(alert(7, operation("ManageSellOffer"))).text).toContain("\namount (offered): 1 USDC\n");
  expect(presenter()(alert(7, { name: "approve" })).text).toContain("\namount (allowance): 1,234.5000001 XLM\n");
});

test.each([
  ["event", "approve", "amount"],
  ["function_call", "approve", "amount"],
  ["function_call", "withdraw", "amount"],
  ["function_call", "swap", "amount_in_max"],
  ["event", "order_placed", "amount"],
  ["event", "deposit", "min_amount"],
])("the %s %s does not pass its %s off as moved", (kind, name, key) => {
  const changes = { kind, name, address: TOKEN, args: { [key]: 500n } };
  expect(titleOf(changes, 2)).toBe(`big: ${name}`);
  expect(summaryOf(changes, 2)).toMatchObject({
    amount: null,
    fields: expect.arrayContaining([{ label: expect.stringContaining(key), value: "5" }]),
  });
});

test("the parties and the token are named, and not repeated among the rest", () => {
  const usdc = { contract: USDC_CONTRACT, asset: "USDC:GA5Z…KZVN" };
  expect(summaryOf(operation("Payment"))).toMatchObject({ from: PAYER, to: ISSUER, token: usdc, fields: [] });
  expect(summaryOf(operation("Clawback"))).toMatchObject({ from: ISSUER, to: PAYER, token: usdc, fields: [] });
  expect(summaryOf(operation("AccountMerge"))).toMatchObject({ from: PAYER, to: ISSUER, token: { asset: "XLM" } });
  expect(summaryOf(operation("BumpSequence")).fields).toContainEqual({ label: "source", value: PAYER });
  const args = { from: PAYER, to: ISSUER, asset: "native", amount: 1n, via: "merge" };
  expect(summaryOf({ kind: "payment", name: "payment", args })).toEqual({
    ...{ amount: "0.0000001 XLM", from: PAYER, to: ISSUER, error: null },
    token: { contract: XLM_CONTRACT, asset: "XLM" },
    fields: [{ label: "via", value: "merge" }],
  });
});

test("a token that only claims an asset goes by its address, and its amount is marked until its decimals are known", () => {
  const claimed = summaryOf({ address: TOKEN });
  expect(claimed).toMatchObject({ amount: null, token: { contract: TOKEN, asset: null } });
  expect(labelsOf(claimed)).toContain("amount (unscaled)");
  expect(summaryOf({ address: TOKEN }, { amount: 9 }).amount).toBe("12.345000001");
});
