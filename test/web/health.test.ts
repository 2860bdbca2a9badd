import type { Page } from "playwright-core";
import { expect, it } from "vitest";
import { testApi, transfers } from "../support/api.js";
import { eventually } from "../support/daemon.js";
import { counter, testSandbox } from "../support/sandbox.js";
import { every } from "../support/workers.js";
import { button, card, textOf, useBrowser } from "./browser.js";
import { illegible } from "./legibility.js";

const visit = useBrowser();
const headline = (page: Page) => textOf(page.getByRole("heading", { level: 1 }));

it("shows a gap with its ledgers grouped, until it is acknowledged", async () => {
  const sandbox = await testSandbox({ startLedger: 63_092_000 });
  const api = await testApi(sandbox);
  await api.post("/v1/networks/local/pause");
  await sandbox.closeLedgers(5);
  await api.post("/v1/networks/local/skip", { to: 63_092_005 });
  await api.post("/v1/networks/local/resume");
  const page = await visit(api.url);
  await headline(page).toBe("1 thing needs attention");
  await textOf(card(page, "Health")).toMatch(/Ledgers 63,092,00\d to 63,092,004 of local were skipped/);
  expect(await illegible(page)).toEqual([]);
  await button(page, "Acknowledge").dblclick();
  await headline(page).toBe("All is well");
});

it("stops saying that all is well when the daemon takes requests and never answers", async () => {
  const api = await testApi(await testSandbox());
  const page = await visit(api.url, "", { before: (tab) => tab.clock.install() });
  await headline(page).toBe("All is well");
  await page.route("**/v1/status", () => {});
  await eventually(async () => {
    await page.clock.runFor(1_000);
    return page.getByRole("heading", { level: 1 }).innerText();
  }).toBe("State unknown");
  expect(await page.getByText("Disconnected.").count()).toBe(0);
});

it("keeps five tabs of the busiest pages within the default rate limit", async () => {
  const sandbox = await testSandbox();
  const operator = sandbox.createAccount().publicKey();
  const terms = { network: "local", role: "verify", operator, targetContractId: sandbox.deploy(counter) };
  const workers = Array.from({ length: 60 }, (_none, n) => ({
    ...terms,
    id: `job-${n}`,
    functionName: "tick",
    trigger: every(60),
  }));
  const api = await testApi(sandbox, { workers, monitors: [transfers] });
  await sandbox.closeLedgers(13);
  const SECONDS = 15;

  const requestsAMinute = async (route: string) => {
    const page = await visit(api.url, route, { before: (tab) => tab.clock.install() });
    await page.getByRole("heading", { level: 1 }).waitFor();
    await eventually(() => page.getByRole("status", { name: "Loading" }).count()).toBe(0);
    const began = await page.evaluate(() => Date.now());
    const answers: Promise<unknown>[] = [];
    page.on("request", (request) => answers.push(request.response()));
    for (let step = 0; step < SECONDS; step++) {
      await page.clock.runFor(1_000);
      await Promise.all(answers);
    }
    const count = answers.length;
    return (count * 60_000) / ((await page.evaluate(() => Date.now())) - began);
  };
  const rates = await Promise.all(["", "workers", "workers/job-0", "operators", "monitors"].map(requestsAMinute));
  expect(Math.min(...rates)).toBeGreaterThan(10);
  // Steps of a second can stretch a pause by as much, so the bound leaves room for that.
  expect(5 * Math.max(...rates)).toBeLessThan(800);
});
