import { expect, test } from "vitest";
import { anchoredScene } from "../../support/anchors.js";

test("the steps that change the key leave every window fired once, and both keys' scores anchored", async () => {
  const { sb, operator, job, start, advance, advanceTo, calls, check } = await anchoredScene();
  const old = await start({ workers: [job()] });
  await advance(2);
  await advanceTo(0, 4);
  await old.edit(job({ activeUntil: sb.latest.sequence + 1 }));
  await advance(3);
  await old.stop();

  const signer = sb.createAccount();
  const next = await start({ workers: [job({ operator: signer.publicKey() })], store: old.store }, { signer });
  await advance(14);
  await advanceTo(0, 4);
  const { records } = await check("score", await next.manifest());
  expect(await calls()).toBe(2);
  expect(Object.fromEntries(records.map(({ operatorId, basis, score }) => [operatorId, [basis, score]]))).toEqual({
    [operator]: ["anchored", 1000],
    [signer.publicKey()]: ["anchored", 1000],
  });
});
