import { expect, it } from "vitest";
import { eventually } from "../support/daemon.js";
import { storeLocation } from "../support/database.js";
import { deskScene } from "../support/desk.js";
import { button, card, PHONE, textOf, useBrowser } from "./browser.js";
import { illegible } from "./legibility.js";

const visit = useBrowser();
const DAY = 86_400;

const squares = (page) => page.getByRole("list", { name: "Windows" }).getByRole("button");
const chosen = (page) => page.getByRole("group", { name: "Chosen window" });
const isInSight = (locator) =>
  locator.evaluate(
    (element) => element.getBoundingClientRect().top >= 0 && element.getBoundingClientRect().bottom <= innerHeight,
  );

it("puts the one of 200 that misses every window first, with its cause, and takes orders for it", async () => {
  const { sandbox, worker, every, start, call, paid } = await deskScene();
  const idle = Array.from({ length: 199 }, (_, index) => worker(`job-${100 + index}`, { trigger: every(DAY, DAY) }));
  const payroll = worker("payroll", { trigger: every(5), activeUntil: sandbox.latest.sequence + 500 });
  const api = await start({ workers: [...idle, payroll] });
  await api.advance();
  await eventually(() => api.summary("payroll")).toMatchObject({ lastTry: { count: 1 } });
  await api.advance(29);
  await eventually(async () => (await api.summary("payroll")).concerns).not.toEqual([]);

  const page = await visit(api.url, "workers");
  const rows = page.locator(".entries > li");
  await textOf(rows.first()).toMatch(/^payroll pay on local Needs attention .*EmptyPurse.* 27 missed, 3 pending/);
  await textOf(page.getByRole("main")).toContain("200 workers, 1 in trouble 1–20 of 200");
  await button(page, "Next").click();
  await textOf(rows.first()).toMatch(/^job-119 /);
  await page.reload();
  await textOf(page.getByRole("main")).toContain("21–40 of 200");
  await page.goBack();
  await textOf(rows.first()).toMatch(/^payroll /);

  await page.getByLabel("Find").fill("job-25");
  await eventually(() => page.url()).toMatch(/#\/workers\?search=job-25$/);
  await page.waitForResponse("**/v1/status");
  await page.keyboard.type("7");
  await textOf(page.locator(".title-link")).toBe("job-257");
  await page.locator(".title-link").click();
  await page.goBack();
  await eventually(() => page.getByLabel("Find").inputValue()).toBe("job-257");
  await page.getByRole("link", { name: /^Workers/ }).click();
  await textOf(page.getByRole("main")).toContain("1–20 of 200");
  await page.getByLabel("Show").selectOption("In trouble");
  await page.reload();
  await textOf(page.locator(".title-link")).toBe("payroll");
  expect(page.url()).toMatch(/#\/workers\?trouble=any$/);

  await page.locator(".title-link").click();
  const summary = page.locator(".worker-summary");
  await textOf(summary).toMatch(
    /LAST FIRED Never .* OWED 30 .* NEXT TRY .*ledger.* Last try\. Refused in ledger .*EmptyPurse/,
  );
  await squares(page).nth(24).click();
  await textOf(chosen(page)).toMatch(/Why it was missed\..*It waited behind .*EmptyPurse/);
  expect(await illegible(page)).toEqual([]);

  await button(page, "Pause").dblclick();
  await page.getByLabel("Why", { exact: true }).fill("purse is <i>empty</i>");
  await button(page, "Pause the worker").click();
  await textOf(page.getByRole("main")).toMatch(/Paused on .*: purse is <i>empty<\/i>.*None until it is resumed/);
  await call("fill");
  await button(page, "Retry now").click();
  await textOf(page.getByRole("status")).toMatch(/windows will be tried once the worker is resumed/);
  await api.advance(2);
  expect(await paid()).toEqual([]);
  await button(page, "Resume").click();
  await api.advancing(paid).toContain("ann");

  await button(page, "End").click();
  await textOf(card(page, "End payroll?")).toMatch(/It would leave \d+ windows unfired/);
  await button(page, "End the worker").click();
  await button(page, "Start").click();
  await button(page, "Pause").waitFor();
});

it("shows an outage of the RPC on each worker", async () => {
  const { sandbox, worker, every, start } = await deskScene();
  const api = await start({ workers: [worker("job", { trigger: every(DAY, DAY) })] });
  await api.advance();
  sandbox.node.faults = { down: true };
  await eventually(async () => (await api.summary("job")).concerns).toMatchObject([{ subject: { kind: "network" } }]);
  const page = await visit(api.url, "workers");
  await textOf(page.locator(".entries")).toMatch(/^job pay on local Needs attention .*local/);
});

it("opens the window that a lost point links to, and one that is tapped, within a phone's screen", async () => {
  const { worker, every, start } = await deskScene();
  const api = await start({ workers: [worker("job", { trigger: every(DAY, DAY) })] });
  await api.advance();
  const misses = await api.storeMisses("job", 63);
  const page = await visit(api.url, "operators", PHONE);
  for (let turn = 0; turn < 6; turn++) await button(page, "Next").tap();
  await textOf(page.getByRole("table").getByRole("link")).toBe(misses.slice(60).join(" "));
  await textOf(page.getByRole("navigation", { name: "Pages of lost points" })).toContain("61–63 of 63");

  await page.getByRole("link", { name: misses[61] }).tap();
  await textOf(chosen(page)).toContain(misses[61]);
  await eventually(() => isInSight(chosen(page))).toBe(true);
  await squares(page).first().tap();
  await textOf(chosen(page)).toContain(misses[46]);
  await eventually(() => isInSight(chosen(page))).toBe(true);
  expect(await illegible(page)).toEqual([]);
});

it("dates daily windows, and draws each against the bound that it had", async () => {
  const { worker, every, start, call, paid } = await deskScene();
  await call("fill");
  const daily = worker("daily", { trigger: every(DAY), latencyBoundLedgers: 6 });
  const api = await start();
  await api.post("/v1/workers", daily);
  await api.advancing(paid).toHaveLength(1);
  await api.put("/v1/workers/daily", { ...daily, latencyBoundLedgers: 18 });
  await api.advance(2);
  await api.advance(1, { seconds: DAY });
  await api.advancing(paid).toHaveLength(2);

  const page = await visit(api.url, "workers/daily");
  await textOf(page.getByRole("list", { name: "Windows" })).toMatch(/^Fired \S+ 1 Jan Fired \S+ 2 Jan Next \S+ 3 Jan$/);
  const heights = await page.getByRole("figure", { name: "Latency in ledgers" }).evaluate((plot) => {
    const floor = plot.querySelector<SVGLineElement>(".mark line")!.y1.baseVal.value;
    return [...plot.querySelector("polyline")!.points].map(({ y }) => floor - y);
  });
  expect(heights.map((height) => Math.round((6 * height) / heights[0]))).toEqual([6, 6, 18, 18]);
  await textOf(page.locator(".worker-summary")).toMatch(/LAST FIRED 2 Jan, .* TOTAL COST 0\.\d+ XLM/);
});

it("shows a computation's landed call as a success, and which item was given up and why", async () => {
  const { contractId, worker, start } = await deskScene();
  const trigger = { kind: "computation", contractId, functionName: "claimable", forEach: "result" };
  const claims = { functionName: "claim", args: [{ expr: "item" }], trigger, giveUpErrors: [8] };
  const api = await start({ workers: [worker("claims", claims)] });
  const states = async () => (await api.items("/v1/windows")).map(({ state }) => state).sort();
  await api.advancing(states).toEqual(["given-up", "settled"]);

  const page = await visit(api.url, "workers");
  await textOf(page.locator(".entries")).toContain("1 landed, 1 given up");
  await page.locator(".title-link").click();
  await page.locator(".window.good", { hasText: "Landed" }).click();
  await textOf(chosen(page)).toMatch(
    /^Landed Its call landed after .* Item "ann <b>" .* Cost 0\.\d+ XLM for 1 transaction/,
  );
  await textOf(card(page, "Not settled")).toMatch(/1 given up .* Item "gone" .*AccountClosed/);
  await button(card(page, "Not settled"), "Retry").click();
  await textOf(page.getByRole("status")).toBe("1 window will be tried now.");
});

it("explains pending, unbuildable and held windows, and fires a held one on the terms that were chosen", async () => {
  const { sandbox, contractId, worker, start, call, paid } = await deskScene();
  const trigger = { kind: "event", contractId, eventTopic: "queued", dueAt: "event.args.eta" };
  const job = worker("job", { trigger, args: [{ expr: "event.args.account" }] });
  const api = await start();
  await api.post("/v1/workers", job);
  await api.post("/v1/workers/job/pause", {});
  await call("fill");
  const now = sandbox.latest.closeTime;
  const etas = { ann: now, bob: now, cat: now + 3 * DAY, dan: now + 9000 * DAY };
  for (const [account, eta] of Object.entries(etas)) await call("queue", [account, BigInt(eta)]);
  await api.advancing(() => api.windows("job", "owed")).toHaveLength(2);
  await api.put("/v1/workers/job", { ...job, args: ["new"] });
  await api.post("/v1/workers/job/resume", {});
  await api.advancing(() => api.windows("job", "held")).toHaveLength(2);

  const page = await visit(api.url, "workers/job");
  const open = card(page, "Not settled");
  await button(open, "1 pending").click();
  await textOf(open).toMatch(/Each is fired at its due time.* due 4 Jan/);
  await button(open, "1 unbuildable").click();
  await textOf(open).toMatch(/Mend the worker, then resolve them\..*years/);
  await button(open, "2 held").click();
  for (const [choice, submit] of [
    ["Drop: no call was made", "Drop 1 window"],
    ["Fire on the original terms", "Fire 1 window"],
  ]) {
    await button(open, "Resolve").first().click();
    await textOf(open).toContain("If someone has made that call already, it is made twice.");
    expect(await page.getByRole("radio", { checked: true }).count()).toBe(0);
    await page.getByLabel(choice).check();
    await page.getByLabel("Your name").fill("on-call");
    await page.getByLabel("How you know").fill("Asked finance");
    expect(await illegible(page)).toEqual([]);
    await button(open, submit).click();
    await eventually(() => button(open, "Resolve these 2").count()).toBe(0);
    await eventually(() => page.getByRole("form", { name: "Resolve" }).count()).toBe(0);
  }
  await api.advancing(paid).toEqual(["ann"]);
  expect([await api.windows("job", "held"), (await api.windows("job", "dropped")).length]).toEqual([[], 1]);
});

it("shows what to look up for an unknown window, and fires, closes or drops it", async () => {
  const { sandbox, worker, every, start, call, paid } = await deskScene();
  await call("fill");
  const workers = [worker("job", { trigger: every(DAY) })];
  const store = await storeLocation();
  const first = await start({ workers, store });
  // The first window's transaction lands once the daemon has stopped, and it is away for two more.
  await first.advancing(() => first.items("/v1/submissions")).toHaveLength(1);
  const [{ hash }] = await first.items("/v1/submissions");
  await first.stop();
  await sandbox.closeLedger();
  await sandbox.closeLedger({ seconds: 2 * DAY });
  await sandbox.closeLedgers(30);
  sandbox.node.faults = { retention: 10 };
  const api = await start({ workers, store });
  await api.advancing(() => api.windows("job", "unknown")).toHaveLength(3);

  const page = await visit(api.url, "workers/job", { failing: /status of 422/ });
  const open = card(page, "Not settled");
  const form = page.getByRole("form", { name: "Resolve" });
  const choose = async (choice: string) => {
    await page.getByLabel(choice).check();
    await page.getByLabel("Your name").fill("on-call");
    await page.getByLabel("How you know").fill("Looked in an explorer");
  };
  const submit = async (label: string, outcome: string, left: number) => {
    await button(form, label).click();
    await textOf(page.getByRole("status")).toBe(outcome);
    await eventually(() => open.locator(".open-windows > li").count()).toBe(left);
  };

  await button(open, "Resolve").last().click();
  await textOf(form).toContain(`Look these transactions up: ${hash.slice(0, 4)}`);
  expect([await form.getByRole("radio").count(), await form.getByRole("radio", { checked: true }).count()]).toEqual([
    3, 0,
  ]);
  await choose("Close: its call was made");
  await page.getByLabel("Its transaction's hash").fill("not a hash");
  await button(form, "Close 1 window").click();
  await textOf(form).toContain("64 hex digits");
  expect(await illegible(page)).toEqual([]);
  await page.getByLabel("Its transaction's hash").fill(` ${hash.toUpperCase()} `);
  await submit("Close 1 window", "Closed 1 window as settled.", 2);

  await button(open, "Resolve").last().click();
  await choose("Drop: no call was made");
  await submit("Drop 1 window", "Dropped 1 window without a call.", 1);
  await api.advance(2);
  expect(await paid()).toEqual(["ann"]);

  await button(open, "Resolve").click();
  await choose("Fire: no call landed");
  await button(form, "Fire 1 window").click();
  await textOf(page.getByRole("status")).toBe("1 window will be fired.");
  await api.advancing(() => api.windows("job", "settled")).toHaveLength(2);
  expect(await paid()).toEqual(["ann", "ann"]);
  expect((await api.items("/v1/windows")).reverse()).toMatchObject([
    { state: "settled", resolution: { as: "settled", tx: hash, by: "on-call", reason: "Looked in an explorer" } },
    { state: "dropped" },
    { state: "settled", resolution: { as: "unsettled" } },
  ]);
});
