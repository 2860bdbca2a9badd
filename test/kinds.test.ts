// The command runs with one more entry in its table of kinds, of which no other file knows.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { apiClient, payEach } from "./support/api.js";
import { runCli, startCli } from "./support/cli.js";
import { eventually, localNetwork } from "./support/daemon.js";
import { folderOf, plainLedger, storeObjects } from "./support/exports.js";
import { contract } from "./support/ledgers.js";
import { testSandbox } from "./support/sandbox.js";
import { tempDir } from "./support/temp-dir.js";

const env = { NODE_OPTIONS: `--import ${new URL("./support/extra-kind.js", import.meta.url)}` };

const scan = (...flags: string[]) => runCli(["scan", folderOf(storeObjects([plainLedger(5)])), ...flags], { env });
const kindsIn = ({ stdout }) => stdout.match(/(?<="kind":")\w+/g);

test.each(["scan", "watch"])("%s lists the flag of a new kind", async (command) => {
  const { stdout } = await runCli([command, "--help"], { env });
  expect(stdout).toMatch(/--steps\s+the place of each operation/);
});

test("a new kind's flag selects it alone, or in its place among the others", async () => {
  expect(kindsIn(await scan("--steps", "--where", 'kind == "step" && args.index == 0'))).toEqual(["step"]);
  expect(kindsIn(await scan("--function", "tick", "--steps"))).toEqual(["step", "function_call"]);
});

test.each([
  [["--where", "args.indx == 0"], "Did you mean index?"],
  [["--where", 'kind == "event"'], 'Did you mean "step"?'],
  [["--address", contract("plain")], "Nothing selected can have the address"],
])("a selector of a new kind with %j is refused", async (flags, reason) => {
  expect(await scan("--steps", ...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(reason) });
});

test("a new kind is selected from a config and through the API, and OpenAPI describes it", async () => {
  const sandbox = await testSandbox();
  const cwd = tempDir();
  const monitor = { network: "local", select: { steps: true }, where: 'kind == "step"' };
  // A filter on a listed contract is checked on another path, since its spec is not yet known.
  const onContract = { ...monitor, select: { steps: true, events: ["paid"], addresses: [contract("plain")] } };
  const monitors = [
    { ...monitor, id: "declared" },
    { ...onContract, id: "listed" },
  ];
  const config = { server: { port: 0, requestsPerMinute: 1e6 }, networks: localNetwork(sandbox), monitors };
  writeFileSync(join(cwd, "sidereal.yaml"), stringify(config));
  const daemon = startCli(["run"], { cwd, env });
  const [, url] = await daemon.waitFor(/(http:\/\/[\d.:]+).*Sidereal is running/);
  const api = apiClient(url);

  expect((await api.post("/v1/monitors", { ...monitor, id: "posted" })).status).toBe(201);
  const mistyped = await api.post("/v1/monitors", { ...monitor, id: "mistyped", select: { steps: ["yes"] } });
  expect(mistyped.text).toContain("select.steps");
  await payEach(sandbox, 1);
  const matched = async () =>
    (await api.items("/v1/matches")).map(({ data }) => `${data.monitor} ${data.occurrence.kind}`);
  await eventually(async () => new Set(await matched())).toEqual(new Set(["declared step", "posted step"]));

  const { paths } = (await api.get("/openapi.json")).body;
  const schemaOf = (part) => part.content["application/json"].schema.properties;
  expect(schemaOf(paths["/v1/monitors"].post.requestBody).select.properties.steps).toEqual({
    type: "boolean",
    description: "the place of each operation in its transaction",
  });
  const { data } = schemaOf(paths["/v1/matches"].get.responses[200]).items.items.properties;
  expect(data.properties.occurrence.properties.kind.enum).toEqual([
    "event",
    "function_call",
    "operation",
    "payment",
    "step",
  ]);
});
