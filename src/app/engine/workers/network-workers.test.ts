import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import { Keypair, Operation } from "@stellar/stellar-sdk";
import { expect, onTestFinished, test, vi } from "vitest";
import { testCrowd, XLM } from "../../../../test/support/crowd.js";
import { eventually, localNetwork } from "../../../../test/support/daemon.js";
import { testDatabase } from "../../../../test/support/database.js";
import { every } from "../../../../test/support/workers.js";
import { SqlChannelStore } from "../../../store/workers/channel-store.js";
import { OperatorSigner } from "../../../submit/signers/operator-signer.js";
import { channelKeys } from "../../../workers/channels/channel-keys.js";

/** 2 XLM, and the base fee of the two operations that make it. */
const A_CHANNEL = 2n * XLM + 200n;

const keysOf = ({ sandbox, operator }) => channelKeys(OperatorSigner.fromSecret(operator.secret(), sandbox));
const existing = async (crowd) => (await keysOf(crowd)).filter((key) => crowd.sandbox.balance(key.publicKey()) > 0n);

async function withChannels(options?: Parameters<typeof testCrowd>[0]) {
  const crowd = await testCrowd(options);
  const daemon = await crowd.start();
  await crowd.land(1);
  await eventually(crowd.channels).not.toEqual([]);
  return { ...crowd, daemon };
}

function expectOnTime(verdicts) {
  expect(verdicts.map(({ status }) => status)).toEqual(Array(30).fill("fired"));
  expect(Math.max(...verdicts.map(({ latencyLedgers }) => latencyLedgers))).toBe(6);
}

test("30 workers due at midnight with no `channels` key all fire within half their bound", async () => {
  const { channels, notices, spent, midnight } = await withChannels();
  const accounts = await channels();
  expect([accounts.length, spent()]).toEqual([4, 4n * A_CHANNEL]);
  expectOnTime(await midnight(5));
  expect(await notices()).toMatchObject([
    { type: "operator.channels_made", data: { accounts, message: expect.stringContaining("moved 8 XLM") } },
  ]);
});

test("two replicas make the channels once between them, and either can send from them alone", async () => {
  const { start, land, channels, notices, spent, midnight } = await testCrowd();
  const [first] = [await start(), await start()];
  await land(1);
  await eventually(channels).toHaveLength(4);
  expect(spent()).toBe(4n * A_CHANNEL);
  await first.stop();
  expectOnTime(await midnight(5));
  expect(await notices()).toHaveLength(1);
});

test("workers that the operator's account can serve cost nothing, and a reload makes only what is then missing", async () => {
  const { sandbox, start, config, workersOf, sent, land, channels, spent, advancing } = await testCrowd({ count: 6 });
  const daemon = await start();
  await advancing(daemon, () => sandbox.latest.sequence).toBeGreaterThan(sandbox.latest.sequence + 2);
  expect([sent(), spent()]).toEqual([0, 0n]);
  await daemon.reload({ ...config, workers: workersOf(7) });
  await land(1);
  await eventually(channels).toHaveLength(1);
  await daemon.reload({ ...config, workers: workersOf(18) });
  await land(2);
  await eventually(channels).toHaveLength(2);
  expect(spent()).toBe(2n * A_CHANNEL);
});

test.each([
  ["with a key", true],
  ["without one", false],
])("a daemon that only verifies makes none, %s", async (_name, hasKey) => {
  const { sandbox, start, workersOf, sent, notices, advancing, env } = await testCrowd();
  const daemon = await start({ workers: workersOf(30, { role: "verify" }) }, { env: hasKey ? env : {} });
  await advancing(daemon, () => sandbox.latest.sequence).toBeGreaterThan(sandbox.latest.sequence + 2);
  expect([sent(), await notices()]).toEqual([0, []]);
});

test("`channels: []` makes none, and says what that costs", async () => {
  const { start, notices, sent } = await testCrowd({ settings: { channels: [] } });
  await start();
  await eventually(notices).toMatchObject([
    { type: "operator.channels_short", data: { cause: "list", accounts: 1, needed: 5, late: 18 } },
  ]);
  expect(sent()).toBe(0);
});

test("a list is used as it is, also where the daemon has made channels before", async () => {
  const { sandbox, operator, daemon, start, channels, notices, midnight } = await withChannels({ count: 12 });
  const [made] = await channels();
  await daemon.stop();
  const own = sandbox.createAccount();
  const signer = { ed25519PublicKey: operator.publicKey(), weight: 1 };
  await sandbox.confirm(await sandbox.send(own, [Operation.setOptions({ signer })]));
  await start({ networks: localNetwork(sandbox, { channels: [own.publicKey()] }) });
  const sequences = () => [own.publicKey(), made, operator.publicKey()].map((account) => sandbox.sequence(account));
  const before = sequences();
  await midnight(1);
  expect(sequences().map((sequence, index) => sequence - before[index])).toEqual([12n, 0n, 0n]);
  // One for each of the two days.
  const notice = { data: { cause: "list", needed: 2, late: 0 } };
  await eventually(() => notices("operator.channels_short")).toMatchObject([notice, notice]);
});

test("the operator is not taken below `lowBalanceStroops`, and the rest are made once it is funded", async () => {
  // 1 XLM is the account's reserve, 10 the threshold, and the fees leave no room for a second channel.
  const { sandbox, operator, daemon, channels, notices, sent, land, spent } = await withChannels({ xlm: 15n });
  await eventually(() => notices("operator.channels_short")).toMatchObject([
    {
      data: {
        cause: "balance",
        accounts: 2,
        needed: 5,
        late: 6,
        message: expect.stringContaining("send it 4.03002 XLM"),
      },
    },
  ]);
  expect([sent(), spent()]).toEqual([1, A_CHANNEL]);
  sandbox.fund(operator.publicKey(), 40_300_200n);
  await sandbox.closeLedgers(12);
  await land(2);
  await eventually(channels).toHaveLength(4);
  expect(sandbox.balance(operator.publicKey())).toBeGreaterThanOrEqual(11n * XLM);
  expect(daemon.problems()).toEqual([]);
});

test("no more than 20 are made, and the daemon says that they are too few", async () => {
  const { start, workersOf, land, channels, notices, spent } = await testCrowd();
  await start({ workers: workersOf(30, { latencyBoundLedgers: 1 }) });
  await land(1);
  await land(2);
  await eventually(() => notices("operator.channels_short")).toMatchObject([
    { data: { cause: "limit", accounts: 21, needed: 30, late: 9 } },
  ]);
  expect([(await channels()).length, spent()]).toEqual([20, 20n * A_CHANNEL]);
});

test("channels wait for a call that is in flight, and go before the calls that queue behind it", async () => {
  const { sandbox, target, start, config, workersOf, sent, land, channels, notices } = await testCrowd();
  const minutely = (count) => workersOf(count, { trigger: every(60) });
  const daemon = await start({ workers: minutely(6) });
  await sandbox.closeLedger({ seconds: 55 });
  await eventually(sent).toBe(1);
  const reserve = vi.spyOn(SqlChannelStore.prototype, "reserve");
  onTestFinished(() => reserve.mockRestore());
  await daemon.reload({ ...config, workers: minutely(30) });
  await eventually(() => reserve.mock.settledResults[0]?.value).toEqual({ kind: "lost" });

  await land(1);
  await land(2);
  await eventually(channels).toHaveLength(4);
  await land(7);
  expect(await sandbox.view(target, "total")).toBe(6);
  expect(await notices("worker.")).toEqual([]);
});

type Crowd = Awaited<ReturnType<typeof testCrowd>>;

/** Each starts a daemon, and returns when it has come to the step. It is then stopped, and writes nothing more. */
const crashes: Record<string, (crowd: Crowd) => Promise<{ stop(): Promise<void> }>> = {
  async "between the lease and the signature"({ sandbox, start, stored }) {
    sandbox.node.faults.onRequest = ({ method }) => ({ hang: method === "getFeeStats" });
    const daemon = await start();
    await eventually(stored).toHaveLength(4);
    return daemon;
  },
  async "after sending what never arrives"({ sandbox, start, sent }) {
    sandbox.node.faults.dropTransactions = true;
    const daemon = await start();
    await eventually(sent).toBe(1);
    return daemon;
  },
  async "after sending what lands later"({ start, sent }) {
    const daemon = await start();
    await eventually(sent).toBe(1);
    return daemon;
  },
  async "between the notice and the store's last write"({ start, land, notices }) {
    const conclude = vi.spyOn(SqlChannelStore.prototype, "conclude").mockRejectedValue(new Error("crashed"));
    onTestFinished(() => conclude.mockRestore());
    const daemon = await start();
    await land(1);
    await eventually(notices).toHaveLength(1);
    return { stop: () => daemon.stop().finally(() => conclude.mockRestore()) };
  },
};

test.each(Object.keys(crashes))("a crash %s neither loses channels nor makes them twice", async (step) => {
  const crowd = await testCrowd();
  const { sandbox, start, stored, channels, notices, spent, advancing } = crowd;
  await (await crashes[step](crowd)).stop();
  expect((await stored()).map(({ state }) => state)).toEqual(Array(4).fill("pending"));
  sandbox.node.faults = {};

  await advancing(await start(), channels).toHaveLength(4);
  expect((await existing(crowd)).map((key) => key.publicKey()).sort()).toEqual(await channels());
  expect([spent(), (await notices()).length]).toEqual([4n * A_CHANNEL, 1]);
});

test("a lease that a crash left is ended by a daemon with `channels: []`, whose calls then go out", async () => {
  const crowd = await testCrowd({ count: 7 });
  const { sandbox, start, stored, midnight } = crowd;
  await (await crashes["after sending what never arrives"](crowd)).stop();
  sandbox.node.faults = {};
  await sandbox.closeLedgers(3);
  await start({ networks: localNetwork(sandbox, { channels: [] }) });
  expect((await midnight(1)).map(({ status }) => status)).toEqual(Array(7).fill("fired"));
  expect(await stored()).toEqual([]);
});

test("a transaction that keeps failing is announced", async () => {
  const { sandbox, start, notices, advancing, spent } = await testCrowd();
  sandbox.node.faults.dropTransactions = true;
  await advancing(await start(), notices).toMatchObject([{ data: { cause: "failure", accounts: 1, late: 18 } }]);
  expect(spent()).toBe(0n);
});

test("a daemon that has lost its store finds its channels, and pays for none", async () => {
  const { daemon, start, newStore, channels, sent } = await withChannels();
  await daemon.stop();
  const store = newStore();
  await start({ store });
  const found = new SqlChannelStore(await testDatabase({ location: store }));
  await eventually(() => found.list("local")).toMatchObject((await channels()).map((account) => ({ account })));
  expect(sent()).toBe(1);
});

test("a new key gets channels of its own, and the old key's stay in the store", async () => {
  const { sandbox, daemon, start, workersOf, stored, channels, land, midnight, notices } = await withChannels();
  await daemon.stop();
  const next = sandbox.createAccount();
  const workers = workersOf(30, { operator: next.publicKey() });
  await start({ workers }, { env: { SIDEREAL_OPERATOR_SECRET: next.secret() } });
  await land(2);
  await eventually(channels).toHaveLength(8);
  expect((await stored()).filter(({ operator }) => operator === next.publicKey())).toHaveLength(4);
  expectOnTime(await midnight(5));
  expect(await notices("operator.unusable")).toEqual([]);
});

test("stored channels that the chain lacks or the key cannot sign for, and a stranger's account, are not used", async () => {
  const crowd = await testCrowd();
  const { sandbox, operator, database, start, land, channels, notices, midnight } = crowd;
  const [gone, foreign] = [Keypair.random().publicKey(), sandbox.createAccount().publicKey()];
  await new SqlChannelStore(database).adopt({ network: "local", operator: operator.publicKey() }, [gone, foreign], 1);
  const taken = (await keysOf(crowd))[0].publicKey();
  sandbox.fund(taken);
  await start();
  await land(1);
  await eventually(channels).toHaveLength(5);
  expect((await channels()).filter((account) => [gone, foreign, taken].includes(account))).toEqual([foreign]);
  expectOnTime(await midnight(5));
  expect(await notices("operator.unusable")).toMatchObject([{ data: { message: expect.stringContaining(foreign) } }]);
});

test("no channel's key is left in the store or the log", async () => {
  const crowd = await testCrowd();
  const lines: string[] = [];
  const log = (...entry: unknown[]) => void lines.push(inspect(entry, { depth: 10 }));
  const store = crowd.newStore();
  const daemon = await crowd.start({ store }, { logger: { debug: log, info: log, warn: log, error: log } });
  await crowd.land(1);
  await eventually(() => lines.join()).toContain("Made 4 channels");
  await daemon.stop();
  const kept = Buffer.concat([readFileSync(store), Buffer.from(lines.join())]);
  expect((await existing(crowd)).filter((key) => kept.includes(key.publicKey()))).toHaveLength(4);
  const forms = (await keysOf(crowd)).flatMap((key) => {
    const seed = Buffer.from(key.rawSecretKey()).subarray(0, 9);
    return [key.secret(), seed, seed.toString("hex"), seed.toString("base64")];
  });
  expect(forms.filter((form) => kept.includes(form))).toEqual([]);
});
