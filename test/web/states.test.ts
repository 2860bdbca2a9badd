import { expect, it } from "vitest";
import { payEach, testApi, transfers } from "../support/api.js";
import { eventually } from "../support/daemon.js";
import { testSandbox } from "../support/sandbox.js";
import { button, card, textOf, useBrowser } from "./browser.js";
import { illegible } from "./legibility.js";

const visit = useBrowser();
const headline = (page) => textOf(page.getByRole("heading", { level: 1 }));

it("says on each page of a new daemon what will appear there", async () => {
  const api = await testApi(await testSandbox());
  const page = await visit(api.url, "", { failing: /status of 404/ });
  await headline(page).toBe("All is well");
  const expected = {
    "": "Nothing to report",
    feed: "No monitors yet",
    workers: "No workers yet",
    monitors: "No monitors yet",
    operators: "No operator to score yet",
    "dead-letters": "No dead letters",
    nowhere: "There is no such page",
    "workers/absent": "There is no such worker",
  };
  for (const [route, text] of Object.entries(expected)) {
    await page.goto(`${api.url}/#/${route}`);
    await page.getByText(text).waitFor();
  }
});

it("shows that it is loading, and does not say that all is well before it knows", async () => {
  const api = await testApi(await testSandbox());
  let release: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const page = await visit(api.url, "", {
    before: (tab) => tab.route("**/v1/status", (route) => released.then(() => route.continue())),
  });
  await page.getByRole("status", { name: "Loading" }).waitFor();
  expect(await page.getByText("All is well").count()).toBe(0);
  release();
  await headline(page).toBe("All is well");
});

it("names a request that failed, and recovers", async () => {
  const api = await testApi(await testSandbox());
  const page = await visit(api.url, "operators", {
    failing: /status of 502/,
    before: (tab) =>
      tab.route("**/v1/scores*", (route) => route.fulfill({ status: 502, body: "<h1>Bad gateway</h1>" })),
  });
  await textOf(page.getByRole("alert")).toBe("The daemon answered with HTTP 502. Try again");
  await Promise.all([page.waitForRequest("**/v1/scores*"), button(page, "Try again").click()]);
  await page.unrouteAll();
  await page.getByText("No operator to score yet").waitFor();
  expect(await page.getByRole("alert").count()).toBe(0);
});

it("stops saying that all is well when the network is paused, its endpoint fails or the daemon is gone", async () => {
  const sandbox = await testSandbox();
  const api = await testApi(sandbox, { monitors: [transfers] });
  const page = await visit(api.url, "", { failing: /net::ERR_/ });
  await headline(page).toBe("All is well");

  await api.post("/v1/networks/local/pause");
  await sandbox.closeLedgers(3);
  await textOf(card(page, "Health")).toMatch(/local is paused.* LAG 3 ledgers/);
  await api.post("/v1/networks/local/resume");
  await headline(page).toBe("All is well");

  sandbox.node.faults.httpError = 500;
  await textOf(card(page, "Health")).toMatch(/local gives no ledgers.*HTTP 500/);
  await textOf(card(page, "local")).toMatch(/LAG Unknown .* node Failing .*HTTP 500/);
  expect(await page.content()).not.toContain(sandbox.url);

  await api.stop();
  await headline(page).toBe("State unknown");
  await textOf(page.getByRole("alert").first()).toMatch(/^Disconnected\. .* What you see is from \d\d:\d\d:\d\d UTC/);
  expect(await illegible(page)).toEqual([]);
});

it("shows nothing without the token, keeps it for the tab and out of every URL, and forgets it", async () => {
  const sandbox = await testSandbox();
  const token = "only-for-this-test";
  const api = await testApi(sandbox, { server: { token }, monitors: [transfers] });
  const urls: string[] = [];
  const page = await visit(api.url, "feed", {
    failing: /status of 401/,
    before: async (tab) => tab.on("request", (request) => urls.push(request.url())),
  });
  await headline(page).toBe("This daemon needs its token");
  await page.locator("input[type=password]:focus").waitFor();
  expect(await page.getByRole("navigation").count()).toBe(0);
  for (const wrong of ["wrong", "jetön"]) {
    await page.getByLabel("API token").fill(wrong);
    await page.keyboard.press("Enter");
    await textOf(page.getByRole("alert")).toBe("That is not this daemon's token.");
  }
  expect(await illegible(page)).toEqual([]);

  await page.getByLabel("API token").fill(` ${token} `);
  await page.keyboard.press("Enter");
  await headline(page).toBe("Live feed");
  await page.reload();
  await page.getByText("Live", { exact: true }).waitFor();
  await payEach(sandbox, 10_000_000);
  await textOf(page.locator(".match-amount")).toBe("1 XLM");
  expect(JSON.stringify([urls, await page.context().storageState()])).not.toContain(token);

  await button(page, "Forget token").click();
  await page.getByLabel("API token").waitFor();
  await eventually(() => page.evaluate(() => sessionStorage.length)).toBe(0);
});

it("shows a read that fails as a concern, an open alarm beside it, and what each monitor watches", async () => {
  const sandbox = await testSandbox();
  const select = { payments: true, direction: "in", addresses: { list: "customers" } };
  const nobody = "GA7QYNF7SOWQ3GLR2BGMZEHXAVIRZA4KVWLTJJFC7MGXUA74P7UJVSGZ";
  const monitors = [
    { id: "quiet", network: "local", select, absentFor: "10s" },
    { id: "float", network: "local", read: { balance: nobody }, when: "result < 5" },
    { ...transfers, paused: true },
  ];
  const api = await testApi(sandbox, { lists: { customers: [] }, monitors });
  await api.caughtUp();
  await sandbox.closeLedgers(3);
  const page = await visit(api.url, "");
  await textOf(card(page, "Alarms")).toMatch(/quiet .*Nothing has matched for 10s/);
  await headline(page).toBe("2 things need attention");
  await page.getByText("transfers is paused, and matches nothing").waitFor();
  await page.getByText("float cannot read its value: There is no account").waitFor();
  await page.goto(`${api.url}/#/monitors`);
  for (const text of ["1 alarm", "the list customers", "payments in", "nothing matches for 10s", "Paused"]) {
    await page.getByText(text, { exact: true }).waitFor();
  }
});
