import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { payEach, testApi, transfers } from "../../../../test/support/api.js";
import { runCli } from "../../../../test/support/cli.js";
import { testSandbox } from "../../../../test/support/sandbox.js";
import { tempDir } from "../../../../test/support/temp-dir.js";

it("shows what a daemon is doing, and says when none answers", async () => {
  const sandbox = await testSandbox();
  const api = await testApi(sandbox, { server: { token: "right" }, monitors: [transfers] });
  await payEach(sandbox, 1);
  await api.caughtUp();
  const cwd = tempDir();
  writeFileSync(join(cwd, "sidereal.yaml"), `server: { port: ${new URL(api.url).port}, token: right }`);
  const byUrl = (token: string, url = api.url) =>
    runCli(["status", "--url", url], { env: { SIDEREAL_API_TOKEN: token } });

  const table = await runCli(["status", "--format", "table"], { cwd });
  expect(table.code).toBe(0);
  expect(table.stdout).toMatch(/^All is well\.\nSidereal [\d.]+ is ready\./);
  expect(table.stdout).toContain("MONITOR    NETWORK  MATCHES  FILTER ERRORS\ntransfers  local    1        0\n");

  const lines = (await byUrl("right")).stdout.trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { type: "daemon", ready: true },
    { type: "network", id: "local", cursor: sandbox.latest.sequence },
    { type: "monitor", id: "transfers", status: { matches: 1 } },
  ]);

  expect(await byUrl("")).toMatchObject({ code: 2, stderr: expect.stringContaining("needs a token") });
  expect(await byUrl("", sandbox.url)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not a Sidereal daemon"),
  });
  await api.stop();
  expect(await byUrl("right")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining(`No daemon answers at ${api.url} (ECONNREFUSED)`),
  });
});
