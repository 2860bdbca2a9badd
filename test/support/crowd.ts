import { join } from "node:path";
import { expect } from "vitest";
import { OutboxHistory } from "../../src/store/notify/outbox-history.js";
import { SqlVerdictStore } from "../../src/store/verify/verdict-store.js";
import { SqlChannelStore } from "../../src/store/workers/channel-store.js";
import { eventually, localNetwork, testDaemon } from "./daemon.js";
import { storeLocation, testDatabase } from "./database.js";
import { counter, START_TIME, testSandbox } from "./sandbox.js";
import { tempDir } from "./temp-dir.js";

export const XLM = 10_000_000n;
/** The sandbox starts at a midnight, and this is the next. */
export const MIDNIGHT = START_TIME + 86_400;

/** A sandbox, a store and a config whose workers are all due at midnight. */
export async function testCrowd({ count = 30, xlm = 10_000n, settings = {} } = {}) {
  const sandbox = await testSandbox();
  const operator = sandbox.createAccount(xlm * XLM);
  const target = sandbox.deploy(counter);
  await sandbox.closeLedger();
  const workersOf = (length: number, fields = {}) =>
    Array.from({ length }, (_, index) => ({
      id: `job-${index}`,
      network: "local",
      operator: operator.publicKey(),
      targetContractId: target,
      functionName: "bump",
      args: [{ expr: "windowId" }],
      trigger: { kind: "time", schedule: { kind: "cron", expression: "0 0 * * *", timezone: "UTC" } },
      catchUp: "fire-all",
      ...fields,
    }));
  const store = await storeLocation();
  const config = { store, server: false, networks: localNetwork(sandbox, settings), workers: workersOf(count) };
  const env = { SIDEREAL_OPERATOR_SECRET: operator.secret() };
  const database = await testDatabase({ location: store });

  /** How many different envelopes the node has been sent. */
  const sent = () => {
    const sends = sandbox.node.requests.filter(({ method }) => method === "sendTransaction");
    return new Set(sends.map(({ params }) => JSON.stringify(params))).size;
  };
  const stored = () => new SqlChannelStore(database).list("local");
  const channels = async () => (await stored()).filter(({ state }) => state === "made").map(({ account }) => account);
  const notices = async (type = "operator.channels") => {
    const messages = await new OutboxHistory(database).messagesAfter(0, 200);
    return messages.filter((message) => message.type.startsWith(type)).map(({ body }) => JSON.parse(body));
  };
  /** Closes a ledger once this many envelopes have been sent in all. */
  const land = async (total: number) => {
    await eventually(sent).toBe(total);
    await sandbox.closeLedger();
  };
  /** Closes ledgers one by one, each once the daemon has acted on the last, until `look` gives what is expected. */
  const advancing = <T>(daemon, look: () => T) => {
    const advance = async () => {
      if (daemon.network.workers.runner.status().ledger === sandbox.latest.sequence) await sandbox.closeLedger();
      return look();
    };
    return expect.poll(advance, { timeout: 40_000, interval: 100 });
  };
  /** Takes the chain through midnight, and expects a call from each of `accounts` in every ledger. Gives the verdicts. */
  const midnight = async (accounts: number, windows = count) => {
    const before = sent();
    await sandbox.closeLedger({ seconds: MIDNIGHT - sandbox.latest.closeTime });
    for (let calls = 0; calls < windows; ) {
      calls = Math.min(windows, calls + accounts);
      await land(before + calls);
    }
    const decided = async () => {
      const { items } = await new SqlVerdictStore(database).list({ limit: 200 });
      return items.filter(({ status }) => status !== "pending");
    };
    await eventually(decided).toHaveLength(windows);
    return decided();
  };
  return {
    ...{ sandbox, operator, target, config, env, database, workersOf, sent, stored, channels, notices },
    ...{ land, advancing, midnight },
    start: (changes = {}, options = {}) => testDaemon(sandbox, { ...config, ...changes }, { env, ...options }),
    newStore: () => join(tempDir(), "new.db"),
    spent: () => xlm * XLM - sandbox.balance(operator.publicKey()),
  };
}
