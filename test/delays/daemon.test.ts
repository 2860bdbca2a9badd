import { expect, test } from "vitest";
import { anchoredScene, DAY } from "../support/anchors.js";
import { executing, lenientTimelock } from "./timelock.js";

test("an anchored timelock is listed, fired, backstopped and verified by an outsider", async () => {
  const { sb, job, start, advance, check } = await anchoredScene();
  const timelock = sb.deploy(lenientTimelock);
  const stranger = sb.createAccount();
  const call = async (name, ...args) => {
    await sb.invoke(stranger, timelock, name, args);
    await advance();
  };
  const primary = await start({ workers: [job(executing(timelock))] });
  await advance(2);
  const manifest = await primary.manifest();
  const backstops = [{ subscriptionId: "cover", workerId: "job", tier: "time-insensitive", graceLedgers: 0 }];
  const { workers, logs } = manifest;
  const backstop = await start({ workers, logs, backstops }, { signer: sb.createAccount() });

  const now = sb.latest.closeTime;
  await call("queue", 1, BigInt(now + DAY));
  await call("batch", [2, 3], BigInt(now + 2 * DAY));
  const queued = sb.latest.sequence;
  await call("queue", 4, BigInt(now + 9 * DAY));
  const days = (await primary.items("/v1/windows?state=pending")).map(({ dueMs }) => (dueMs / 1000 - now) / DAY);
  expect(days).toEqual([9, 2, 2, 1]);
  expect((await primary.get("/v1/workers/job")).body.status.nextDueMs).toBe((now + DAY) * 1000);

  await advance(3, { seconds: DAY });
  await primary.stop();
  await call("cancel", 3);
  await advance(10, { seconds: DAY });
  expect(await Promise.all([1, 2, 3, 4].map((id) => sb.view(timelock, "runs", [id])))).toEqual([1, 1, 0, 0]);
  expect(await backstop.notices("backstop.intervened")).toHaveLength(1);

  const outsider = await check("verify", manifest);
  expect(outsider.records).toMatchObject(
    ["fired", "not-due", "missed"].map((status) => ({ status, basis: "anchored" })),
  );
  expect((await backstop.items("/v1/verdicts")).reverse()).toMatchObject(
    outsider.records.map(({ basis: _basis, coverage: _coverage, ...verdict }) => verdict),
  );
  expect(outsider.stderr).toContain("windows that are not due yet: 1");
  expect(outsider.stderr).not.toContain("are not judged");

  const late = await check("verify", manifest, "--from", `${queued}`);
  expect(late.records.map(({ status }) => status)).toEqual(["not-due", "missed"]);
  expect(late.stderr).toContain(`windows queued before ledger ${queued} are not judged`);
});
