import { Address, nativeToScVal, xdr } from "@stellar/stellar-sdk";
import { expect, it } from "vitest";
import { matchMessage } from "../../src/notify/outbox/message.js";
import { defineContract } from "../../src/sandbox/index.js";
import { OutboxStore } from "../../src/store/notify/outbox-store.js";
import { PAYER, transfer } from "../support/alerts.js";
import { testApi } from "../support/api.js";
import { eventually } from "../support/daemon.js";
import { testSandbox } from "../support/sandbox.js";
import { button, PHONE, textOf, useBrowser } from "./browser.js";
import { illegible } from "./legibility.js";

const visit = useBrowser();
const link = (page, name: string) => page.getByRole("link", { name, exact: true }).first();

it("pages back through every match, and keeps a search in the URL", async () => {
  const sandbox = await testSandbox();
  const api = await testApi(sandbox);
  const payee = sandbox.createAccount().publicKey();
  const hashOf = (ledger: number) => `${ledger}`.padStart(64, "e");
  // Ledger 1 closes at 00:01 on 1 January 2026, and so on.
  const entries = Array.from({ length: 230 }, (_, index) => index + 1).map((ledger) => {
    const block = { number: ledger, timestamp: Date.UTC(2026, 0, 1, 0, ledger) / 1000 };
    const args = { from: PAYER, to: ledger % 2 ? payee : PAYER };
    return {
      message: matchMessage("local", "big", transfer(ledger, { args, block, tx: { hash: hashOf(ledger) } })),
      sinks: [],
    };
  });
  await new OutboxStore(api.daemon.context.database).append(entries);

  const page = await visit(api.url, "feed", { ...PHONE, failing: /status of 400/ });
  const shows = (newest: number, oldest: number, count: number) =>
    eventually(async () => {
      const ledgers = await page.locator("dt:text-is('ledger') + dd").allInnerTexts();
      return [ledgers[0], ledgers.at(-1), ledgers.length].map(Number);
    }).toEqual([newest, oldest, count]);
  async function search(sought: string, from = "", to = "") {
    await page.getByLabel("Address, transaction or ledger").fill(sought);
    await page.getByLabel("From", { exact: true }).fill(from);
    await page.getByLabel("To", { exact: true }).fill(to);
    await button(page, "Search").click();
  }

  await shows(230, 131, 100);
  await link(page, "Older").click();
  await shows(130, 31, 100);
  await link(page, "Older").click();
  await shows(30, 1, 30);
  await link(page, "Newer").click();
  await shows(130, 31, 100);

  await search(` ${payee} `);
  await shows(229, 31, 100);
  await link(page, "Older").click();
  await shows(29, 1, 15);
  await page.reload();
  await shows(29, 1, 15);
  expect(await page.getByLabel("Address, transaction or ledger").inputValue()).toBe(payee);
  await search(payee, "10", "2026-01-01 00:21");
  await shows(21, 11, 6);
  expect(decodeURIComponent(page.url())).toContain(`address=${payee}&fromLedger=10&until=2026-01-01T00:21:59Z`);
  expect(await illegible(page)).toEqual([]);
  await search(`https://stellar.expert/explorer/public/tx/${hashOf(7).toUpperCase()}`);
  await shows(7, 7, 1);
  await search("8");
  await shows(8, 8, 1);
  await page.goBack();
  await shows(7, 7, 1);

  const secret = sandbox.createAccount().secret();
  await search(secret);
  await textOf(page.getByRole("alert")).toContain("Search for a whole address");
  expect(page.url()).not.toContain(secret);
  await search(`${PAYER.slice(0, -1)}A`);
  await textOf(page.getByRole("alert")).toContain("its checksum is wrong");
  await search("", "9", "8");
  await textOf(page.getByRole("alert")).toContain("fromLedger is after toLedger");
  await search("999");
  await page.getByText("No match found").waitFor();
  await link(page, "Clear").click();
  await shows(230, 131, 100);
});

it("gives a token's amount in its own decimals, live and listed, and an allowance as no amount", async () => {
  const sandbox = await testSandbox();
  const token = sandbox.deploy(defineContract({ functions: { decimals: { output: "u32", run: () => 6 } } }));
  await sandbox.closeLedger();
  const select = { addresses: [token], events: ["transfer", "approve"] };
  const api = await testApi(sandbox, { monitors: [{ id: "token", network: "local", spec: "stellar-asset", select }] });
  const page = await visit(api.url, "feed");
  await page.getByText("Live", { exact: true }).waitFor();
  const parties = [PAYER, sandbox.createAccount().publicKey()].map((party) => new Address(party).toScVal());
  const amount = nativeToScVal(2_500_000n, { type: "i128" });
  const emit = async (name, data) =>
    sandbox.confirm(await sandbox.emit(token, [xdr.ScVal.scvSymbol(name), ...parties], data));
  await emit("transfer", amount);
  await emit("approve", xdr.ScVal.scvVec([amount, xdr.ScVal.scvU32(9)]));
  for (const _ of ["live", "listed"]) {
    await textOf(page.locator(".match")).toMatch(
      /approve event · token .*amount \(allowance\) ?2\.5 .*transfer event · token from ?GA3K2\S+ to ?G\S+ token ?C/,
    );
    await textOf(page.locator(".match-amount")).toBe("2.5");
    await page.reload();
  }
});
