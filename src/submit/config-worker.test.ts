import { expect, test } from "vitest";
import { testSubmitter } from "../../test/support/submitter.js";

test("a worker with a config's args is not called without them", async () => {
  const { submitter, worker, total } = await testSubmitter();
  const fromConfig = { ...worker(), functionName: "bump", buildArgs: undefined, args: ["a"] };
  expect(await submitter.submit(fromConfig)).toMatchObject({
    status: "failed",
    retryable: false,
    reason: expect.stringContaining("buildArgs"),
  });
  expect(await submitter.submit(fromConfig, ["a"])).toMatchObject({ status: "submitted" });
  expect(await total()).toBe(1);
});
