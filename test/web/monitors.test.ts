import type { Page } from "playwright-core";
import { expect, it } from "vitest";
import { systemClock } from "../../src/base/clock.js";
import { addressesIn, assetIn, networkIn } from "../../web/src/pages/monitors/pasted.js";
import { apiClient, refusal, testApi } from "../support/api.js";
import { startCli } from "../support/cli.js";
import { eventually } from "../support/daemon.js";
import { counter, testSandbox } from "../support/sandbox.js";
import { payments, stage } from "../watching/stage.js";
import { button, card, textOf, useBrowser } from "./browser.js";

const visit = useBrowser();
const row = (page: Page, id: string) => page.getByRole("listitem", { name: id, exact: true });
const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });
const storageOf = (page: Page) => page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));

async function fill(page: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
}

async function save(page: Page, id: string) {
  await fill(page, { "Monitor id": id });
  await button(page, "Save monitor").click();
  await row(page, id).waitFor();
}

it("finds the address, the asset and the network in an explorer's link", () => {
  const issuer = "GA5ZSEJYB37JRC5AVCIA5MOP4RHTM335X2KGX3IHOJAPP5RE34K4KZVN";
  const token = "CCW67TSZV3SSS2HXMBQ5JFGCKJNXKZM7UQUWUZPUTHXSTZLEO7SJMI75";
  const links = `https://stellar.expert/explorer/public/contract/${token}?filter=a,b, stellarchain.io/accounts/${issuer}`;
  expect(addressesIn(links)).toEqual([token, issuer]);
  expect(addressesIn(`https://example.com/?id=%22${token}%22`)).toEqual([token]);
  expect(networkIn(links)?.name).toBe("mainnet");
  expect([`https://stellar.expert/explorer/public/asset/USDC-${issuer}-1`, "XLM", token].map(assetIn)).toEqual([
    `USDC:${issuer}`,
    "native",
    token,
  ]);
});

it("keeps the form's input through a second look-up and a reload, and blames an RPC that hangs", async () => {
  const sandbox = await testSandbox();
  const [contract, other] = [sandbox.deploy(counter), sandbox.deploy(counter)];
  await sandbox.closeLedger();
  // The daemon's 20 s of patience last until the test ends them.
  const waits: (() => void)[] = [];
  const sleep = (ms, signal) =>
    ms === 20_000 ? new Promise<void>((end) => waits.push(end)) : systemClock.sleep(ms, signal);
  const api = await testApi(sandbox, {}, { clock: { ...systemClock, sleep } });
  const page = await visit(api.url, "monitors/new", {
    failing: /status of 503/,
    before: (each) => each.clock.install(),
  });
  await fill(page, { "Contract id": `https://stellar.expert/explorer/testnet/contract/${contract}?filter=events` });
  await page.getByText("That link is about testnet, and this monitor reads local.").waitFor();
  await page.getByRole("checkbox", { name: "bumped" }).check();
  await fill(page, { Where: "args.count > 1", "Monitor id": "repeats" });
  await Promise.all([page.waitForResponse(/contracts/), button(page, "Look up").click()]);
  await page.reload();
  expect(await page.getByRole("checkbox", { name: "bumped" }).isChecked()).toBe(true);
  await button(page, "Save monitor").click();
  await row(page, "repeats").waitFor();
  expect(await api.items("/v1/monitors")).toMatchObject([
    { select: { addresses: [contract], events: ["bumped"] }, where: "args.count > 1" },
  ]);
  expect(await storageOf(page)).not.toContain("repeats");

  await page.goto(`${api.url}/#/monitors/new`);
  sandbox.node.faults.hang = true;
  const giveUp = async (act: () => Promise<unknown>) => {
    waits.length = 0;
    await act();
    await eventually(() => waits.length).toBe(1);
    await page.clock.fastForward(20_000);
    waits[0]!();
  };
  await giveUp(() => fill(page, { "Contract id": other, "Monitor id": "late" }));
  await textOf(card(page, "What to watch").getByRole("alert")).toContain("The RPC did not answer in time");
  await giveUp(() => button(page, "Save monitor").click());
  await textOf(card(page, "Save").getByRole("alert")).toContain("The RPC did not answer in time");
  expect(await refusal(api.get("/v1/monitors/late"))).toEqual([404, "not_found"]);
  sandbox.node.faults.hang = false;
});

it("makes monitors of payments to a new list, and of every kind of condition", async () => {
  const { sandbox, payee, pay, amounts, start } = await stage();
  const contract = sandbox.deploy(counter);
  await sandbox.closeLedger();
  const api = await start({ lists: { taken: [] } });
  const page = await visit(api.url, "monitors/new", { failing: /status of 412/ });
  const begin = async (kind: string) => {
    await page.goto(`${api.url}/#/monitors/new`);
    await page.getByRole("radio", { name: kind }).check();
  };

  await button(page, "Try it").click();
  await textOf(page.getByRole("alert")).toContain("Name a contract");
  await begin("Payments");
  await field(page, "Addresses").selectOption("A new list…");
  await fill(page, { "List id": "taken", "Its addresses": `${payee}\n` });
  await button(page, "Create the list").click();
  await textOf(page.getByRole("alert")).toBe("There is already a list taken");
  await fill(page, { "List id": "customers", Assets: "XLM" });
  await button(page, "Create the list").click();
  await page.getByText("The list customers has 1 address.").waitFor();
  await field(page, "Direction").selectOption("To them");
  await page.getByRole("checkbox", { name: "hook" }).check();
  await save(page, "deposits");
  await pay(5);
  await eventually(amounts).toEqual([5]);

  await begin("Payments");
  await page.getByRole("radio", { name: "Silence" }).check();
  await fill(page, { "Accounts or contracts": payee, "Nothing matches for": "10m" });
  await save(page, "quiet");
  await begin("Payments");
  await page.getByRole("radio", { name: "A burst" }).check();
  await fill(page, { "At least": "20", Within: "1h", "Counted apart by": "args.from" });
  await save(page, "burst");
  await begin("A value");
  await fill(page, { "Whose balance": payee, "Alarm when": "result < 5" });
  await button(page, "Try it").click();
  await page.getByText("result < 5 is false").waitFor();
  await save(page, "float");
  for (const [read, values] of Object.entries({
    functionName: { Function: "total" },
    key: { "Storage key": "Total" },
    ttl: {},
  })) {
    await begin("A value");
    await field(page, "What to read").selectOption(read);
    await fill(page, { "Contract id": contract, ...values, "Alarm when": "result == 7" });
    await save(page, read);
  }

  const made = Object.fromEntries((await api.items("/v1/monitors")).map((monitor) => [monitor.id, monitor]));
  expect(made).toMatchObject({
    deposits: { select: { payments: true, direction: "in", assets: ["native"], addresses: { list: "customers" } } },
    quiet: { select: { payments: true, addresses: [payee] }, absentFor: "10m" },
    burst: { rate: { count: 20, within: "1h", by: "args.from" } },
    float: { read: { balance: payee }, when: "result < 5" },
    functionName: { read: { contractId: contract, functionName: "total" } },
    key: { read: { contractId: contract, key: "Total" } },
    ttl: { read: { ttl: contract } },
  });
});

it("edits a monitor without losing what the form does not show, or what someone else has changed", async () => {
  const { payee, monitor, start } = await stage();
  const api = await start({ monitors: [monitor({ id: "declared", select: payments })] });
  const body = monitor({
    select: { ...payments, addresses: [payee], operations: ["Payment"] },
    template: "paid",
    maxBacklog: 7,
  });
  expect((await api.post("/v1/monitors", body)).status).toBe(201);
  const page = await visit(api.url, "monitors", { failing: /status of 412/ });
  await textOf(row(page, "declared")).toContain("The config file declares it, so it cannot be edited");
  await row(page, "m").getByRole("link", { name: "Edit" }).click();
  await textOf(card(page, "Save")).toContain("kept as they are: template, maxBacklog, select.operations");
  await fill(page, { Where: "args.amount > 5", Assets: "native" });

  await api.put("/v1/monitors/m", { ...body, severity: "critical", decimals: 2 });
  await page.reload();
  await button(page, "Save monitor").click();
  await button(page, "Load their version, and keep my changes").click();
  await page.getByText("They changed decimals, severity.").waitFor();
  expect((await api.get("/v1/monitors/m")).body.where).toBeUndefined();
  await button(page, "Save monitor").click();
  await row(page, "m").waitFor();
  const mine = { where: "args.amount > 5", select: { ...body.select, assets: ["native"] } };
  expect((await api.get("/v1/monitors/m")).body).toMatchObject({ ...body, ...mine, severity: "critical", decimals: 2 });

  await page.goto(`${api.url}/#/monitors/edit?id=declared`);
  await textOf(page.locator("main")).toMatch(/^← Monitors Edit declared .* The config file declares it/);
});

it("pauses, mutes and deletes, and a double click deletes nothing", async () => {
  let status = 200;
  const { pay, amounts, monitor, start } = await stage(() => status);
  const api = await start({});
  await api.post("/v1/monitors", monitor({ select: payments }));
  const page = await visit(api.url, "monitors");
  const order = async (name: string) => {
    await button(page, name).click();
    await button(page, `${name} m`).click();
    await button(page, `${name} m`).waitFor({ state: "detached" });
  };

  await order("Pause");
  await pay(1);
  await api.caughtUp();
  expect(await api.items("/v1/matches")).toEqual([]);
  await order("Resume");
  await eventually(amounts).toEqual([1]);
  await order("Mute");
  await row(page, "m").getByText("Muted", { exact: true }).waitFor();
  await pay(2);
  await api.caughtUp();
  await order("Unmute");
  await pay(3);
  await eventually(amounts).toEqual([1, 3]);

  status = 503;
  await pay(4);
  await api.caughtUp();
  await page.reload();
  await button(page, "Delete").dblclick();
  await page.getByRole("checkbox", { name: "Discard its 1 queued alert" }).check();
  expect(await api.items("/v1/monitors")).toHaveLength(1);
  await button(page, "Delete m").click();
  await page.getByText("No monitors yet").waitFor();
  expect(await api.items("/v1/deliveries?state=pending&stream=m")).toEqual([]);
});

it("adds, tests, edits and deletes a sink, whose secrets never come back", async () => {
  let status = 401;
  const { receiver, start } = await stage(() => status);
  const api = await start({ sinks: {}, server: { allowPrivateTargets: true } });
  const answers: Promise<string>[] = [];
  const page = await visit(api.url, "sinks/new");
  page.on("response", (response) => answers.push(response.text().catch(() => "")));
  await fill(page, {
    "Sink id": "ops",
    URL: `${receiver.url}/hush-path`,
    "Authorization header (optional)": "Bearer hush-token",
  });
  expect(await storageOf(page)).not.toContain("hush");
  await button(page, "Save sink").click();
  await button(page, "Send a test").click();
  await textOf(page.getByRole("alert")).toMatch(/not delivered.*401/);

  status = 200;
  await page.getByRole("link", { name: "Edit" }).click();
  await fill(page, { "Authorization header (optional)": "Bearer hush-other" });
  await button(page, "Save sink").click();
  await button(page, "Send a test").click();
  await page.getByText("The test was delivered.").waitFor();
  expect(receiver.accepted()).toMatchObject([{ path: "/hush-path", headers: { authorization: "Bearer hush-other" } }]);
  expect([...(await Promise.all(answers)), await storageOf(page), await page.content()].join()).not.toContain("hush");

  await button(page, "Delete").click();
  await button(page, "Delete ops").click();
  await page.getByText("No sinks yet").waitFor();
});

it("tests a new sink in the demo with the demo's own receiver, and lets none reach another private address", async () => {
  const demo = startCli(["demo", "--format", "jsonl"]);
  const [, url] = await demo.waitFor(/Dashboard: (\S+)/);
  const page = await visit(url, "sinks/new");
  await fill(page, { "Sink id": "trial" });
  await button(page, "Use the demo's receiver").click();
  await button(page, "Save sink").click();
  await button(page, "Send a test").click();
  await page.getByText("The test was delivered.").waitFor();
  await eventually(() => demo.output.stdout).toMatch(/"type":"received".*"type":"sink.test"/);

  const api = apiClient(url);
  await api.post("/v1/monitors", { id: "all", network: "sandbox", select: payments, notify: ["trial"] });
  await eventually(() => demo.output.stdout).toMatch(/"type":"received".*"monitor":"all"/);
  expect(await refusal(api.post("/v1/sinks", { id: "own", type: "webhook", url }))).toEqual([422, "private_target"]);
});
