import { expect, it } from "vitest";
import { payEach, testApi, transfers } from "../support/api.js";
import { eventually } from "../support/daemon.js";
import { testReceiver } from "../support/receiver.js";
import { testSandbox } from "../support/sandbox.js";
import { button, card, PHONE, textOf, useBrowser } from "./browser.js";
import { illegible } from "./legibility.js";

const visit = useBrowser();
const rowsOf = (page) => card(page, "Undelivered").locator("tbody tr");
const rowOf = (page, lumens: number) => rowsOf(page).filter({ hasText: `transfer of ${lumens} XLM` });

/** Transfers of 1 XLM, 2 XLM and so on, which the sink `ops` has refused. */
async function refused(count: number) {
  const sandbox = await testSandbox();
  const sink = { status: 400 };
  const receiver = await testReceiver(() => sink.status);
  const api = await testApi(sandbox, {
    sinks: { ops: { type: "webhook", url: receiver.url, maxAttempts: 1 } },
    monitors: [{ ...transfers, notify: ["ops"] }],
  });
  await payEach(sandbox, ...Array.from({ length: count }, (_, index) => (index + 1) * 1e7));
  await eventually(() => api.items("/v1/dead-letters")).toHaveLength(count);
  const delivered = () => receiver.accepted().map(({ json }) => json.data.occurrence.args.amount / 1e7);
  return { sandbox, api, sink, delivered };
}

it("pages through dead letters, and replays one and then the rest", async () => {
  const { api, sink, delivered } = await refused(26);
  const page = await visit(api.url, "dead-letters");
  await eventually(() => rowsOf(page).count()).toBe(25);
  await textOf(card(page, "Sinks")).toContain("ops HTTP 400");
  await button(page, "Older").click();
  await textOf(rowsOf(page)).toMatch(/^transfer of 1 XLM from ?G\S+ to ?G\S+ token ?XLM .* transfers → ops.* HTTP 400/);

  sink.status = 200;
  await button(rowOf(page, 1), "Replay").click();
  await eventually(delivered).toEqual([1]);
  await page.mouse.move(0, 0);
  // An emptied older page must not pass for an empty list.
  await eventually(() => rowsOf(page).count()).toBe(25);
  await button(page, "Replay all").click();
  await page.getByText("Queued 25").waitFor();
  await eventually(() => delivered().length).toBe(26);
});

it("acts on the row that was pressed, while answers are slow, letters arrive and the daemon is away", async () => {
  const { sandbox, api, sink, delivered } = await refused(4);
  const page = await visit(api.url, "dead-letters", { failing: /net::ERR_/, viewport: { width: 1360, height: 1200 } });
  const slow = { resolve() {} };
  const answered = new Promise((resolve) => Object.assign(slow, { resolve }));
  await page.route("**/replay", (route) => answered.then(() => route.continue()));
  await button(rowOf(page, 3), "Replay").hover();
  const place = () => button(rowOf(page, 2), "Replay").boundingBox();
  const aimed = await place();

  await payEach(sandbox, 5e7);
  await page.waitForResponse(
    async (answer) => answer.url().includes("letters?") && (await answer.json()).items.length === 5,
  );
  await page.route("**/v1/status", (route) => route.abort());
  await page.getByText("Disconnected.").waitFor();
  sink.status = 200;
  await button(rowOf(page, 4), "Replay").click();
  await button(rowOf(page, 3), "Replay").dblclick();
  slow.resolve();
  await eventually(() => rowsOf(page).getByText("Queued").count()).toBe(2);
  expect(await place()).toEqual(aimed);
  await page.mouse.dblclick(aimed.x + 5, aimed.y + 5);
  await eventually(() => delivered().sort((a, b) => a - b)).toEqual([2, 3, 4]);
  await page.mouse.move(0, 0);
  await textOf(rowsOf(page).locator("bdi")).toBe("transfer of 5 XLM transfer of 1 XLM");
});

it("offers no replay for a sink that is gone, and discards only when asked twice", async () => {
  const { sandbox, api: first } = await refused(3);
  await first.stop();
  const api = await testApi(sandbox, { store: first.config.store });
  const page = await visit(api.url, "dead-letters", PHONE);
  await textOf(rowOf(page, 3)).toContain("Sink is gone");
  await textOf(page.getByRole("link", { name: /Dead letters/ }).locator(".count")).toBe("3");
  await page.getByRole("link", { name: /^Sinks/ }).tap();
  await textOf(page.getByRole("main")).toMatch(/deliveries discard --sink ops.*No sinks yet/);
  await page.goBack();
  expect(await page.getByRole("button", { name: /Replay/ }).count()).toBe(0);

  await button(rowOf(page, 3), "Discard").dblclick();
  expect(await illegible(page)).toEqual([]);
  await button(rowOf(page, 3), "Keep").tap();
  await button(rowOf(page, 2), "Discard").tap();
  await button(rowOf(page, 2), "Drop for good").tap();
  await rowOf(page, 2).getByText("Discarded").waitFor();
  expect((await api.items("/v1/dead-letters")).map(({ summary }) => summary.amount)).toEqual(["3 XLM", "1 XLM"]);
  await button(page, "Discard all").tap();
  await page.getByRole("button", { name: /^Drop \d for good$/ }).tap();
  await page.getByText("No dead letters").waitFor();
});
