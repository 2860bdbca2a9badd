import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../../../../test/support/cli.js";
import { testCrowd, XLM } from "../../../../test/support/crowd.js";
import { eventually, localNetwork } from "../../../../test/support/daemon.js";
import { tempDir } from "../../../../test/support/temp-dir.js";

async function setUp(options?: Parameters<typeof testCrowd>[0]) {
  const crowd = await testCrowd(options);
  const run = async (args: string[], changes = {}, env = crowd.env) => {
    const cwd = tempDir();
    writeFileSync(join(cwd, "sidereal.yaml"), JSON.stringify({ ...crowd.config, ...changes }));
    const { code, stdout, stderr } = await runCli(args, { cwd, env });
    const lines = stdout.split("\n").filter(Boolean);
    return { code, stderr, records: lines.map((line) => JSON.parse(line)) };
  };
  const check = async (changes = {}, env = crowd.env) => {
    const { code, records } = await run(["check"], changes, env);
    const about = records.filter(({ subject }) => subject === "channels of local");
    return [code, ...about.map(({ status, detail }) => `${status}: ${detail}`)];
  };
  const make = async () => {
    const daemon = await crowd.start();
    await crowd.land(1);
    await eventually(crowd.channels).toHaveLength(4);
    return daemon;
  };
  return { ...crowd, run, check, make };
}

test("`check` says what will be made and what that locks, and is content once it is made", async () => {
  const { check, make, sent, sandbox, workersOf } = await setUp();
  expect(await check()).toEqual([
    0,
    expect.stringMatching(/^warning: .* need 5 .* make 4 channels\. That locks 8 XLM/),
  ]);
  expect(await check({ workers: workersOf(6) })).toEqual([0]);
  expect(sent()).toBe(0);
  await make();
  expect(await check()).toEqual([0, "ok: 5 accounts to send from, and the workers need 5"]);
  expect(await check({ networks: localNetwork(sandbox, { channels: [] }) })).toEqual([
    1,
    expect.stringMatching(/^warning: `channels` leaves out 4 channels/),
    "error: The workers need 5 accounts to send from. With 1, 18 of 30 windows that wait at 2026-01-02T00:00:00.000Z " +
      "would be late. Remove `channels` from the config for the daemon to make them, or add 5 from " +
      "`sidereal channels create` to it",
  ]);
});

test("`check` fails for a balance that leaves windows late, and warns of one that leaves them slow", async () => {
  const { check, sandbox, operator } = await setUp({ xlm: 11n });
  expect(await check()).toEqual([1, expect.stringMatching(/^error: .* 18 of 30 .* be late\. .* send it 8\.04 XLM$/)]);
  sandbox.fund(operator.publicKey(), 5n * XLM);
  expect(await check({}, { SIDEREAL_OPERATOR_SECRET: "" })).toEqual([
    0,
    expect.stringMatching(/^warning: .* make 2 channels/),
    expect.stringMatching(/^warning: .*With 3, 12 of 30 .* more than half their bound\. .* send it 3\.04 XLM$/),
  ]);
});

test("`channels list` finds the daemon's channels by the store or by the key, and tells of another key's", async () => {
  const { run, check, make, channels, sandbox, operator, newStore, workersOf } = await setUp();
  await make();
  const listed = { code: 0, records: (await channels()).map((account) => ({ account, balance: "20000000" })) };
  const noKey = { SIDEREAL_OPERATOR_SECRET: "" };
  expect(await run(["channels", "list", "--operator", operator.publicKey()], {}, noKey)).toMatchObject(listed);
  expect(await run(["channels", "list"], { store: newStore() })).toMatchObject(listed);

  const next = sandbox.createAccount();
  const env = { SIDEREAL_OPERATOR_SECRET: next.secret() };
  const told = expect.stringContaining(`4 channels of ${operator.publicKey()}`);
  expect(await run(["channels", "list"], {}, env)).toMatchObject({ records: [], stderr: told });
  expect(await check({ workers: workersOf(1, { operator: next.publicKey() }) }, env)).toEqual([0, told]);
});

test("`channels merge --all` returns all but the fees, and the store forgets them", async () => {
  const { run, make, land, stored, spent } = await setUp();
  await (await make()).stop();
  const [merged] = await Promise.all([run(["channels", "merge", "--all"]), land(2)]);
  expect(merged).toMatchObject({ code: 0, stderr: expect.stringContaining("makes channels again") });
  expect([merged.records.length, await stored(), spent()]).toEqual([4, [], 12n * 100n]);
});

test("a running daemon replaces a channel that is merged, at another address", async () => {
  const { run, make, land, channels, advancing } = await setUp();
  const daemon = await make();
  const [first, ...others] = await channels();
  await Promise.all([run(["channels", "merge", first]), land(2)]);
  await advancing(daemon, channels).toHaveLength(4);
  expect(await channels()).toEqual(expect.arrayContaining(others));
  expect(await channels()).not.toContain(first);
});
