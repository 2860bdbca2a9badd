import { Memo, xdr } from "@stellar/stellar-sdk";
import { expect, it } from "vitest";
import { emitter } from "../../src/sandbox/index.js";
import { payEach, testApi, transfers } from "../support/api.js";
import { eventually } from "../support/daemon.js";
import { testSandbox } from "../support/sandbox.js";
import { button, PHONE, textOf, useBrowser } from "./browser.js";
import { illegible } from "./legibility.js";

const visit = useBrowser();
const lumens = (...amounts: number[]) => amounts.map((amount) => amount * 10_000_000);
const amounts = (page) => textOf(page.locator(".match-amount"));

it("shows matches as their ledgers close, holds still while paused, and narrows to a monitor", async () => {
  const sandbox = await testSandbox();
  const api = await testApi(sandbox, {
    monitors: [transfers, { ...transfers, id: "big", where: "args.amount > 25000000" }],
  });
  const page = await visit(api.url, "feed");
  await page.getByText("Nothing has matched yet").waitFor();
  await payEach(sandbox, ...lumens(1, 2));
  await amounts(page).toBe("2 XLM 1 XLM");

  await button(page, "Pause").click();
  await payEach(sandbox, ...lumens(3));
  await page.getByText("Paused, 2 new").waitFor();
  await amounts(page).toBe("2 XLM 1 XLM");
  await button(page, "Resume").click();
  await amounts(page).toBe("3 XLM 3 XLM 2 XLM 1 XLM");

  await page.getByLabel("Monitor").selectOption("big");
  await payEach(sandbox, ...lumens(2, 4));
  await amounts(page).toBe("4 XLM 3 XLM");
});

it("neither loses nor repeats a match across a restart of the daemon", async () => {
  const sandbox = await testSandbox();
  const api = await testApi(sandbox, { monitors: [transfers] });
  const page = await visit(api.url, "feed", { failing: /net::ERR_/ });
  await payEach(sandbox, ...lumens(1));
  await amounts(page).toBe("1 XLM");

  await api.stop();
  await textOf(page.getByRole("main")).toMatch(/Disconnected.* Reconnecting .* 1 XLM/);
  await payEach(sandbox, ...lumens(2));
  await testApi(sandbox, { ...api.config, server: { port: Number(new URL(api.url).port) } });
  await page.getByText("Live", { exact: true }).waitFor();
  await payEach(sandbox, ...lumens(3));
  await amounts(page).toBe("3 XLM 2 XLM 1 XLM");
  await eventually(() => page.getByRole("alert").count()).toBe(0);
});

it("lets go of its stream while the tab is hidden, and catches up after", async () => {
  const sandbox = await testSandbox();
  const api = await testApi(sandbox, { monitors: [transfers] });
  const page = await visit(api.url, "feed");
  // A headless tab is never hidden.
  const setHidden = (value: boolean) =>
    page.evaluate((hidden) => {
      Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await page.getByText("Live", { exact: true }).waitFor();
  await Promise.all([
    page.waitForEvent("requestfailed", (request) => request.url().includes("/stream")),
    setHidden(true),
  ]);
  await payEach(sandbox, ...lumens(1, 2));
  await setHidden(false);
  await amounts(page).toBe("2 XLM 1 XLM");
});

it("keeps markup in a memo, an event's name and its data as text", async () => {
  const sandbox = await testSandbox();
  const [from, to, contract] = [sandbox.createAccount(), sandbox.createAccount(), sandbox.deploy(emitter)];
  await sandbox.closeLedger();
  const api = await testApi(sandbox, {
    monitors: [transfers, { id: "raw", network: "local", select: { addresses: [contract], events: ["<u>name</u>"] } }],
  });
  const memos = ["<img src=x onerror=alert(1)>", "<script>alert(1)</script>", "&lt;b&gt; \"'"];
  for (const memo of [...memos, "pay\u202emlx 001"]) {
    await sandbox.confirm(await sandbox.pay(from, to.publicKey(), 1n, { memo: Memo.text(memo) }));
  }
  const data = xdr.ScVal.scvString(`<iframe src=x></iframe>${"W".repeat(2000)}`);
  await sandbox.confirm(await sandbox.emit(contract, [xdr.ScVal.scvString("<u>name</u>")], data));

  const page = await visit(api.url, "feed", PHONE);
  const feed = page.getByRole("list", { name: "Matches" });
  for (const text of [...memos, "pay\\u202emlx 001", "<u>name</u>", "<iframe src=x></iframe>"])
    await textOf(feed).toContain(text);
  for (const toggle of await button(feed, "Show as JSON").all()) await toggle.click();
  await textOf(feed.locator("pre")).toContain(memos[0]);
  expect(await feed.locator("img, script, b, u, iframe").count()).toBe(0);
  expect(await illegible(page)).toEqual([]);
});
