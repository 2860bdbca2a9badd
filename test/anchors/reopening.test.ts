import { expect, test } from "vitest";
import { stringify } from "yaml";
import { copyStore } from "../../src/store/copy-store.js";
import { anchoredScene, dailyAt, testSite } from "../support/anchors.js";
import { eventually } from "../support/daemon.js";
import { storeLocation } from "../support/database.js";
import { counter } from "../support/sandbox.js";
import { BUMP } from "../support/workers.js";

const afterLast = (hours: number) => ({ kind: "time", schedule: { kind: "after-last", everyMs: hours * 3_600_000 } });
const onEvent = (contractId: string) => ({
  ...{ functionName: "bump", args: [{ expr: "event.args.window" }], latencyBoundLedgers: 3 },
  trigger: { kind: "event", contractId, eventTopic: "bumped" },
});

/** Each has its terms, and an edit of them. */
const KINDS = {
  "an event worker": (source) => [onEvent(source), { graceLedgers: 2 }],
  "an event worker whose arguments change": (source) => [
    onEvent(source),
    { args: [{ expr: "event.args.window + '!'" }] },
  ],
  "a fire-once event worker": (source) => [{ ...onEvent(source), catchUp: "fire-once" }, { graceLedgers: 2 }],
  "a fire-once worker": () => [{ catchUp: "fire-once" }, { trigger: dailyAt(1) }],
  "an after-last worker": () => [{ trigger: afterLast(20) }, { graceLedgers: 2 }],
  "an after-last worker with arguments": () => [{ ...BUMP, trigger: afterLast(20) }, { graceLedgers: 2 }],
};

/** Every kind has one window in a `round`. */
async function sceneOf(kind: string) {
  const scene = await anchoredScene();
  const { sb, advance, advanceTo } = scene;
  const source = sb.deploy(counter);
  const user = sb.createAccount();
  await sb.closeLedger();
  const [terms, edit] = KINDS[kind](source);
  let rounds = 0;
  const round = async (ledgers = 4) => {
    await advanceTo(12);
    await sb.invoke(user, source, "bump", [`round-${++rounds}`]);
    await advance(ledgers);
  };
  return { ...scene, round, before: scene.job(terms), after: scene.job({ ...terms, ...edit }) };
}

test.each(Object.keys(KINDS))(
  "a backstop that hears late of an edit of %s makes only the missed call",
  async (kind) => {
    const { sb, start, advance, round, calls, before, after, windowsIn } = await sceneOf(kind);
    const primary = await start({ workers: [before] });
    await advance(3);
    const site = await testSite(stringify(await primary.manifest()));
    const cover = { subscriptionId: "cover", workerId: "job", tier: "time-insensitive", graceLedgers: 0 };
    const backstop = await start({ backstops: [{ ...cover, manifestUrl: site.url }] }, { signer: sb.createAccount() });
    const revisions = () => backstop.network.workers.registered[0]?.revisions.length;
    await eventually(revisions).toBe(1);
    await round();
    await primary.edit(after);
    await advance(2);
    await round();
    await round();
    const made = await calls();
    site.text = stringify(await primary.manifest());
    await primary.stop();
    await eventually(async () => (await advance(), revisions())).toBe(2);
    await advance(20);
    const states = async () =>
      (await windowsIn(backstop.store)).map(({ state }) => state).filter((state) => state !== "lapsed");
    expect([await calls(), await states()]).toEqual([made, Array(made).fill("settled")]);
    await round(16);
    expect(await calls()).toBe(made + 1);
    expect(await backstop.statuses()).toEqual([...Array(made).fill("fired"), "missed"]);
  },
);

test.each(Object.keys(KINDS))("a backup from before an edit of %s recovers, and makes no call twice", async (kind) => {
  const { start, advance, round, calls, before, after, file, windowsIn } = await sceneOf(kind);
  const first = await start({ workers: [before] });
  await advance(3);
  await round();
  await first.stop();
  const config = { workers: [after], store: await storeLocation() };
  await copyStore(first.store, config.store);
  const second = await start({ workers: [after], store: first.store });
  await advance(2);
  await round();
  await round();
  const published = file(await second.manifest());
  await second.stop();
  const made = await calls();

  const lost = await start(config);
  await advance(12);
  expect(await calls(), "while lost").toBe(made);
  await round();
  const whileLost = await calls();
  await lost.stop();
  expect(await lost.cli("anchors", "recover", "--manifest", published)).toMatchObject({ code: 0 });
  const recovered = await start(config);
  await advance(20);
  const states = (await windowsIn(config.store)).map(({ state }) => state).filter((state) => state !== "lapsed");
  expect([whileLost, await calls(), states]).toEqual([made + 1, made + 1, Array(made + 1).fill("settled")]);
  await round();
  expect([await calls(), await recovered.statuses()]).toEqual([made + 2, Array(made + 2).fill("fired")]);
});
