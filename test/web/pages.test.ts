import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { eventually } from "../support/daemon.js";
import { button, card, PHONE, textOf, useBrowser } from "./browser.js";
import { illegible } from "./legibility.js";
import { startScene } from "./scene.js";

const visit = useBrowser();
let scene: Awaited<ReturnType<typeof startScene>>;
beforeAll(async () => {
  scene = await startScene();
});
afterAll(() => scene.stop());

it("opens on what needs attention, the gravest first, and on the network's tip, lag and endpoints", async () => {
  const page = await visit(scene.url);
  await textOf(page.getByRole("heading", { level: 1 })).toBe("4 things need attention");
  expect(await card(page, "Health").locator("li p:first-child").allInnerTexts()).toEqual([
    expect.stringMatching(/^The sink ops has 3 dead letters: .*500/),
    expect.stringMatching(/^rebalance fires nothing, since its breaker is open: The oracle .* has no price for BTC/s),
    expect.stringMatching(/^Worker rebalance missed window/),
    expect.stringMatching(/^Worker harvest missed window/),
  ]);
  const tip = scene.sandbox.latest.sequence.toLocaleString("en-US");
  await textOf(card(page, "local")).toContain(`Live TIP ${tip} read up to ${tip} LAG 0 ledgers`);
  await textOf(page.getByRole("list", { name: "Endpoints of local" })).toContain(`node Healthy ledger ${tip}`);
  await textOf(card(page, "Notices")).toContain("Backstop intervened");
  expect(await page.content()).not.toContain(scene.sandbox.url);

  await page.getByRole("link", { name: "Review" }).nth(1).click();
  await card(page, "The breaker is open").waitFor();
  await eventually(() => page.title()).toBe("rebalance · Sidereal");
});

it("lists decoded matches, newest first, each with its whole occurrence", async () => {
  const page = await visit(scene.url, "feed");
  const rows = page.getByRole("list", { name: "Matches" }).getByRole("listitem");
  await textOf(rows.locator(".match-amount")).toBe("2,384.5 XLM 2,259 XLM 2,133.5 XLM");
  await textOf(rows.first()).toMatch(
    /transfer event · large-transfers from ?G\w{4}…\w{5} to ?G\w{4}…\w{5} token ?XLM memo ?café & croissants/,
  );
  await button(rows.first(), "Show as JSON").click();
  expect(JSON.parse(await rows.first().locator("pre").innerText()).args.amount).toBe("23845000000");
});

it("lists workers with those in trouble first, and finds one", async () => {
  const page = await visit(scene.url, "workers");
  await textOf(page.locator(".title-link")).toBe("rebalance harvest payroll");
  await page.getByLabel("Find").fill(" HARV");
  await textOf(page.locator(".entries")).toMatch(
    /^harvest tick on local Needs attention .*missed.* 20 fired, 1 late, 1 missed Next due in 5 s$/,
  );
  await page.getByLabel("Find").fill("none");
  await page.getByText("No worker has that in its id").waitFor();
});

it("labels and colours each window by its verdict, and shows who settled a miss", async () => {
  const page = await visit(scene.url, "workers/harvest");
  const windows = page.getByRole("list", { name: "Windows" }).getByRole("button");
  await textOf(windows).toBe(`${"Fired ".repeat(9)}Late ${"Fired ".repeat(5)}Missed${" Fired".repeat(6)}`);
  const colours = await windows.evaluateAll((all) => all.map((one) => getComputedStyle(one).backgroundColor));
  expect(new Set([colours[0], colours[9], colours[15]]).size).toBe(3);
  const nextDue = new Date((scene.sandbox.latest.closeTime + 5) * 1000).toISOString().slice(11, 19);
  await textOf(page.getByRole("main")).toContain(`NEXT DUE, CHAIN TIME in 5 s 2026-01-01 ${nextDue} UTC`);

  await windows.nth(15).click();
  const chosen = page.getByRole("group", { name: "Chosen window" });
  await textOf(chosen).toContain("Its grace ended without a call. It was settled later.");
  await chosen.getByTitle(scene.key.publicKey()).waitFor();
  await textOf(page.getByRole("table", { name: "Interventions" })).toContain("harvest-cover Stepped in");
});

it("plots latencies to scale, and the fees that the ledger charged", async () => {
  const page = await visit(scene.url, "workers/harvest");
  const stems = page.getByRole("figure", { name: "Latency in ledgers" }).locator(".mark line");
  await eventually(() => stems.count()).toBe(22);
  const heights = await stems.evaluateAll((all) => all.map((stem) => (stem as SVGLineElement).getBBox().height));
  expect([3, 9, 15].map((index) => Math.round(heights[index] / heights[0]))).toEqual([2, 4, 6]);

  await page.goto(`${scene.url}/#/workers/payroll`);
  const fees = page.getByRole("figure", { name: "Cost in XLM" });
  await eventually(() => fees.locator(".mark").count()).toBe(22);
  const hash = await page.getByRole("group", { name: "Chosen window" }).getByRole("button").getAttribute("title");
  const lumens = Number(scene.sandbox.transaction(hash!)!.fee) / 1e7;
  await textOf(fees.locator("figcaption")).toBe(`Latest: ${lumens} XLM for 1 transaction.`);
});

it("scores each operator, and names the window that cost points", async () => {
  const page = await visit(scene.url, "operators");
  const other = page.getByRole("region", { name: `Operator ${scene.other.publicKey().slice(0, 5)}` });
  // 700 × 21/22 for availability, and all 300 for latency.
  await other.getByRole("img", { name: "968 of 1000" }).waitFor();
  await textOf(other).toMatch(/95\.4% 21 of 22 windows.*20 fired 1 late 1 missed.*harvest:t:\d+ −31\.8$/);
  await textOf(other).toMatch(
    /Self-declared 0 of \d+ ledgers under terms that the chain has dated.*only the publisher's word/,
  );
  await textOf(card(page, "This daemon")).toContain("runs payroll, rebalance on local");
  await other.getByRole("link").click();
  await page.getByRole("heading", { name: "harvest" }).waitFor();
});

it("offers no way to delete what the config file declares", async () => {
  const page = await visit(scene.url, "monitors");
  await textOf(page.locator(".entries")).toMatch(
    /^large-transfers In the config file .*args.amount >= 10000000000 Notifies ops/,
  );
  expect(await button(page, "Delete").count()).toBe(0);
});

it.each([
  ["light", { colorScheme: "light" }],
  ["dark", { colorScheme: "dark" }],
  ["the narrowest window with a rail", { viewport: { width: 1025, height: 700 } }],
  ["the narrowest window with tables", { viewport: { width: 761, height: 700 } }],
  ["a phone", PHONE],
] as const)("can be read on every page: %s", async (_name, options) => {
  const page = await visit(scene.url, "", options);
  const lastDrawn = {
    "": "invoice 2041",
    feed: "invoice 2041",
    monitors: "In the config file",
    workers: "22 fired",
    "workers/harvest": "Stepped in",
    "workers/rebalance": "Its grace ended",
    operators: "−31.8",
    "dead-letters": "HTTP 500",
    sinks: "Send a test",
    "sinks/new": "Signing secret",
    "monitors/new": "Contract id",
  };
  for (const [route, text] of Object.entries(lastDrawn)) {
    await page.goto(`${scene.url}/#/${route}`);
    await page.reload();
    await page.getByText(text).first().waitFor();
    await eventually(() => page.getByRole("status", { name: "Loading" }).count()).toBe(0);
    expect(await illegible(page), route).toEqual([]);
  }
  await page.getByLabel("Contract id").fill(scene.payroll.token);
  await button(page, "Try it").click();
  await page.getByRole("list", { name: "Matches" }).waitFor();
  expect(await illegible(page)).toEqual([]);
});

it("follows the system's theme until told otherwise, and remembers that", async () => {
  const page = await visit(scene.url, "", { colorScheme: "dark" });
  const isDark = () =>
    page.evaluate(() => Number.parseInt(getComputedStyle(document.body).backgroundColor.slice(4), 10) < 128);
  expect(await isDark()).toBe(true);
  await button(page, "Light theme").click();
  await page.reload();
  await button(page, "Dark theme").waitFor();
  expect(await isDark()).toBe(false);

  await button(page, "Dark theme").click();
  await page.emulateMedia({ colorScheme: "light" });
  await button(page, "Dark theme").waitFor();
  expect(await isDark()).toBe(false);
});

describe("by keyboard alone", () => {
  const focused = (page) => textOf(page.locator(":focus"));

  it("skips the rail, or goes through it to a page, with the focus in sight", async () => {
    const page = await visit(scene.url);
    await card(page, "Health").waitFor();
    await page.keyboard.press("Tab");
    await focused(page).toBe("Skip to content");
    await page.keyboard.press("Enter");
    await page.getByRole("link", { name: "Review" }).nth(1).waitFor();
    await page.keyboard.press("Tab");
    await focused(page).toBe("Review");
    expect(await page.locator(":focus").evaluate((link) => getComputedStyle(link).outlineStyle)).toBe("solid");

    for (let press = 0; press < 3; press++) await page.keyboard.press("Shift+Tab");
    await focused(page).toBe("Operators");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Operators" }).waitFor();
    await page.locator("main:focus").waitFor();
  });

  it("moves along the timeline and a plot with the arrows, and copies a hash", async () => {
    const page = await visit(scene.url, "workers/harvest", { permissions: ["clipboard-read", "clipboard-write"] });
    const chosen = page.getByRole("group", { name: "Chosen window" });
    await page.getByRole("button", { pressed: true }).focus();
    for (let press = 0; press < 12; press++) await page.keyboard.press("ArrowLeft");
    await textOf(chosen).toContain("Late The operator's call landed 2 ledgers after the deadline, within grace.");

    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await focused(page).toMatch(/^[0-9a-f]{64}$/);
    expect(scene.sandbox.transaction(await page.evaluate(() => navigator.clipboard.readText()))).toBeDefined();

    await page.keyboard.press("Tab");
    for (let press = 0; press < 6; press++) await page.keyboard.press("ArrowLeft");
    await textOf(page.locator(":focus figcaption")).toContain("Missed. Settled after 6 ledgers.");
  });
});
