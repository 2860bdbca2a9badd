import { expect, test } from "vitest";
import { lockWorker } from "../../src/store/workers/worker-tables.js";
import { testClaims } from "../support/claims.js";

test("a connection that waits for a worker's lock gives up before a frozen holder would pass it on", async () => {
  const { database } = await testClaims([]);
  await database.transaction(async (holder) => {
    await lockWorker(holder, "job");
    const waiter = database.transaction((transaction) => lockWorker(transaction, "job"));
    await expect(waiter).rejects.toThrow(/lock timeout/);
  });
});
