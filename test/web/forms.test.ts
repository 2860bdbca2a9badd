import { StrKey, xdr } from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import { emitter } from "../../src/sandbox/index.js";
import { acted } from "../support/acted.js";
import { testApi, transfers } from "../support/api.js";
import { eventually } from "../support/daemon.js";
import { testReceiver } from "../support/receiver.js";
import { counter, testSandbox } from "../support/sandbox.js";
import { button, card, textOf, useBrowser } from "./browser.js";
import { guardedWorker } from "./scene.js";

const visit = useBrowser();

describe("adding a monitor", () => {
  it("goes by keyboard from a pasted id, through its events and a trial, to an alert", async () => {
    const sandbox = await testSandbox();
    const receiver = await testReceiver();
    const [caller, contract] = [sandbox.createAccount(), sandbox.deploy(counter)];
    const bump = (window: string) => sandbox.call(caller, contract, "bump", [window]);
    for (const window of ["a", "a", "b"]) await bump(window);
    const api = await testApi(sandbox, { sinks: { ops: { type: "webhook", url: receiver.url } } });
    const page = await visit(api.url, "monitors/new");
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };

    await page.getByLabel("Contract id").focus();
    await page.keyboard.insertText(` ${contract} `);
    await page.getByRole("checkbox", { name: "bumped window, count" }).waitFor();
    await press("Tab", "Tab", "Space", "Tab", "Tab");
    await page.keyboard.type("args.count > 1\n");
    await textOf(card(page, "Filter")).toMatch(/args\.count \(u32\).* 1 matched in ledgers .* bumped .*count ?2/);
    expect(await api.items("/v1/monitors")).toEqual([]);

    // The trial's matches are stops on the way, and have as many as they have parties.
    const isAtSink = () => page.getByRole("checkbox", { name: "ops" }).evaluate((box) => box.matches(":focus"));
    for (let stops = 0; stops < 10 && !(await isAtSink()); stops++) await press("Tab");
    await press("Space", "Tab");
    await page.keyboard.type("repeats\n");
    await page.getByRole("link", { name: "repeats" }).waitFor();
    expect(await api.items("/v1/monitors")).toMatchObject([
      {
        id: "repeats",
        select: { addresses: [contract], events: ["bumped"] },
        where: "args.count > 1",
        notify: ["ops"],
      },
    ]);
    for (const window of ["c", "b"]) await bump(window);
    await eventually(() => receiver.accepted().map(({ json }) => json.data.occurrence.args)).toEqual([
      { window: "b", count: 2 },
    ]);

    await button(page, "Delete").click();
    expect(await api.items("/v1/monitors")).toHaveLength(1);
    await button(page, "Delete repeats").click();
    await page.getByText("No monitors yet").waitFor();
  });

  it("says what is wrong with an id, a filter or a name, and keeps what was typed", async () => {
    const sandbox = await testSandbox();
    const contract = sandbox.deploy(counter);
    await sandbox.closeLedger();
    const api = await testApi(sandbox, { monitors: [transfers] });
    const page = await visit(api.url, "monitors/new", { failing: /status of 4/ });

    await page.getByLabel("Contract id").fill(sandbox.createAccount().publicKey());
    await button(page, "Look up").click();
    await textOf(page.getByRole("alert")).toMatch(/contract/i);
    expect(await page.getByRole("group", { name: "Declared events" }).count()).toBe(0);

    await page.getByLabel("Contract id").fill(contract.toLowerCase());
    await page.getByRole("checkbox", { name: "bumped" }).check();
    await page.getByLabel("Where").fill("args.cuont > 1");
    await button(page, "Try it").click();
    await textOf(card(page, "Filter").getByRole("alert")).toContain("cuont");
    // Pasted and submitted within one frame.
    await page.getByLabel("Where").evaluate(async (input: HTMLInputElement) => {
      input.value = "args.count > 1";
      input.dispatchEvent(new Event("input"));
      await new Promise((resolve) => setTimeout(resolve));
      input.form!.requestSubmit();
    });
    await page.getByText("Nothing matched").waitFor();

    await page.getByLabel("Monitor id").fill("transfers");
    await button(page, "Save monitor").click();
    await textOf(page.getByRole("alert")).toContain("transfers");
    await page.getByLabel("Monitor id").fill("repeats");
    await button(page, "Save monitor").click();
    await textOf(page.locator(".entries")).toMatch(/repeats.*bumped.*args\.count > 1/);
  });

  it("takes typed event names for a contract that declares none", async () => {
    const sandbox = await testSandbox();
    const contract = sandbox.deploy(emitter);
    for (const name of ["ping", "pong", "other"]) {
      await sandbox.confirm(await sandbox.emit(contract, [xdr.ScVal.scvSymbol(name)], xdr.ScVal.scvU32(1)));
    }
    const api = await testApi(sandbox);
    const page = await visit(api.url, "monitors/new");
    await page.getByLabel("Contract id").fill(contract);
    await page.getByLabel("Event names").fill("ping, pong");
    await button(page, "Try it").click();
    await textOf(page.locator(".match-name bdi")).toBe("pong ping");
  });

  it("warns of a contract that is not deployed, and still lets it be watched", async () => {
    const api = await testApi(await testSandbox());
    const page = await visit(api.url, "monitors/new", { failing: /status of 404/ });
    const absent = StrKey.encodeContract(Buffer.alloc(32, 7));
    await page.getByLabel("Contract id").fill(absent);
    await textOf(page.getByRole("alert")).toContain(absent);
    await page.getByLabel("Event names").fill("transfer");
    await page.getByLabel("Monitor id").fill("early");
    await button(page, "Save monitor").click();
    await page.getByRole("link", { name: "early" }).waitFor();
  });
});

it("re-enables a breaker for someone who says who and why, and the worker fires", async () => {
  const sandbox = await testSandbox();
  const [key, publisher] = [sandbox.createAccount(), sandbox.createAccount()];
  const worker = guardedWorker(sandbox, key.publicKey());
  const api = await testApi(sandbox, { workers: [worker] }, { env: { SIDEREAL_OPERATOR_SECRET: key.secret() } });
  await sandbox.closeLedger();
  const page = await visit(api.url, "workers/rebalance", { failing: /status of 422/ });
  const form = card(page, "The breaker is open");
  await textOf(form).toContain("has no price for BTC");
  for (const { contractId } of [worker.guards.primary, worker.guards.secondary]) {
    const price = [{ tag: "Other", values: ["BTC"] }, 100n, BigInt(sandbox.latest.closeTime)];
    await sandbox.call(publisher, contractId, "set_price", price);
  }

  await page.getByLabel("Your name").fill("on-call");
  await page.getByLabel("Why it is safe").fill("  ");
  await page.keyboard.press("Enter");
  await textOf(form.getByRole("alert")).toContain("who and why");
  await page.getByLabel("Why it is safe").fill("Both feeds are <i>back</i>");
  await page.keyboard.press("Enter");
  await page.getByText("The breaker is closed again.").waitFor();
  await textOf(card(page, "Breaker history")).toMatch(/Re-enabled .* on-call: Both feeds are <i>back<\/i> Opened/);

  await eventually(async () => {
    await sandbox.closeLedger();
    await acted(sandbox, api.network);
    return sandbox.view(worker.targetContractId, "total");
  }).toBe(1);
});
