import { expect, onTestFinished } from "vitest";
import type { ConfigInput } from "../../src/app/config/config-schema.js";
import { resolveConfig } from "../../src/app/config/resolve-config.js";
import { Daemon } from "../../src/app/engine/daemon.js";
import { systemClock } from "../../src/base/clock.js";
import type { ConcernType } from "../../src/notify/concern-kinds.js";
import type { Sandbox } from "../../src/sandbox/index.js";
import { OutboxHistory } from "../../src/store/notify/outbox-history.js";
import { eventually, localNetwork } from "./daemon.js";
import { storeLocation } from "./database.js";
import { tempDir } from "./temp-dir.js";

/** A running daemon whose clock can be put forward, so that no test waits for a concern to last. */
export async function healthDaemon(sandbox: Sandbox, input: ConfigInput = {}, key?: { secret(): string }) {
  const given = {
    store: input.store ?? (await storeLocation()),
    server: false,
    networks: localNetwork(sandbox),
    ...input,
  };
  const directory = tempDir();
  let ahead = 0;
  const clock = { ...systemClock, now: () => systemClock.now() + ahead, date: () => systemClock.date() + ahead };
  const env = key ? { SIDEREAL_OPERATOR_SECRET: key.secret() } : {};
  const daemon = await Daemon.open(await resolveConfig(given, { directory }), { env, clock });
  daemon.start();
  onTestFinished(() => daemon.stop());

  const concerns = () => {
    daemon.concernList.outdate();
    return daemon.concerns();
  };
  const review = () => concerns().then(() => daemon.concernNotices.review());
  const ids = async () => (await concerns()).map(({ id }) => id);
  const cursor = () => daemon.networks.get("local").monitors.source.status().cursor;
  return {
    daemon,
    given,
    concerns,
    ids,
    network: daemon.networks.get("local"),
    caughtUp: () => eventually(cursor).toBe(sandbox.latest.sequence),
    reload: async (changes: ConfigInput) => daemon.reload(await resolveConfig({ ...given, ...changes }, { directory })),
    /** Reviews the concerns before and after some time has passed. */
    pass: async (seconds: number) => {
      await review();
      ahead += seconds * 1000;
      await review();
    },
    /** Closes ledgers until the concerns have these ids. */
    untilIds: (expected: string[]) =>
      expect.poll(() => sandbox.closeLedger().then(ids), { timeout: 30_000, interval: 60 }).toEqual(expected),
    noticeTypes: async () => {
      const { items } = await new OutboxHistory(daemon.context.database).notices({}, { limit: 200 });
      return items.map(({ type }) => type).reverse();
    },
  };
}

/** The messages of a daemon's concerns of one kind, as they are just now, sorted. */
async function concernsOf({ daemon }: { daemon: Daemon }, type: ConcernType): Promise<string[]> {
  daemon.concernList.outdate();
  return (await daemon.concerns()).flatMap(({ id, message }) => (id.startsWith(`${type}:`) ? message : [])).sort();
}

/** Waits until a daemon has one concern of a kind for each of these causes, and no other. With none, until they have ended. */
export function untilConcerns(engine: { daemon: Daemon }, type: ConcernType, ...causes: (string | RegExp)[]) {
  return eventually(() => concernsOf(engine, type)).toEqual(causes.map((cause) => expect.stringMatching(cause)));
}
