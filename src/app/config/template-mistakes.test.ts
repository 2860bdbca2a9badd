import { join } from "node:path";
import { expect, test } from "vitest";
import { XLM_CONTRACT } from "../../../test/support/alerts.js";
import { testApi } from "../../../test/support/api.js";
import { testSandbox } from "../../../test/support/sandbox.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { ResourceStore } from "../../store/app/resource-store.js";
import { openDatabase } from "../../store/database/database.js";
import { resolveConfig } from "./resolve-config.js";
import { refuseNewTemplateMistakes, templateMistakes } from "./template-mistakes.js";

const TRANSFERS = { select: { events: ["transfer"] } };
const OFFERS = { select: { operations: ["ManageSellOffer", "PathPaymentStrictSend"] } };
const IMPORTED = { select: { addresses: [XLM_CONTRACT] } };

function load(template, selections) {
  const monitors = selections.map((more, index) => ({ id: `m${index}`, network: "testnet", notify: ["ops"], ...more }));
  const input = { networks: { testnet: {} }, sinks: { ops: { type: "stdout", template } }, monitors };
  return resolveConfig(input, { directory: tempDir() });
}

test.each([
  ["{{args.amout}}", [TRANSFERS], 'has no value called "args.amout". Did you mean "args.amount"?'],
  ["{{{amounts.Amount}}}", [TRANSFERS], 'Did you mean "amounts.amount"?'],
  ["{{amounts.to}}", [TRANSFERS], 'has no value called "amounts.to"'],
  ["{{#args}}{{amout}}{{/args}}", [TRANSFERS], 'Did you mean "amount"?'],
  ["{{^args.amout}}nothing{{/args.amout}}", [TRANSFERS], 'Did you mean "args.amount"?'],
  ["{{tx.memo.value}}", [TRANSFERS], 'has no value called "tx.memo"'],
  [
    "{{args.selling}}",
    [TRANSFERS, { ...OFFERS, notify: [] }],
    "put it between {{#args.selling}} and {{/args.selling}}",
  ],
  ["{{args.price.m}}", [OFFERS], 'has no value called "args.price.m"'],
  ["{{block.numbr}}", [IMPORTED], 'Did you mean "block.number"?'],
  ["{{#link}}{{tx.hsh}}{{/link}}", [], 'Did you mean "tx.hash"?'],
  ["{{>summary}}", [], 'cannot include the partial "summary"'],
])("%s is refused when the config is loaded", async (template, monitors, said) => {
  const error = await load(template, monitors).catch((thrown) => thrown);
  expect(error.message).toContain("sinks.ops.template: ");
  expect(error.message).toContain(said);
});

test.each([
  ["{{args.from}} {{args.selling}} {{tx.memo.encoding}} {{amounts.amount}}", [TRANSFERS, OFFERS]],
  ["{{#args.path}}{{.}} {{monitor}}{{/args.path}} {{args.path.0}} {{args.path.length}}", [OFFERS]],
  ["{{#args.price}}{{n}}/{{d}}{{/args.price}} {{! a remark }}{{=<% %>=}}<% name %>", [OFFERS]],
  ["{{args.topics.1}} {{args.data.anything}}", [TRANSFERS]],
  ["{{#args.borrower}}by {{args.borrower}}{{/args.borrower}}", [TRANSFERS]],
  ["{{args.anything}} {{amounts.anything}}", [TRANSFERS, IMPORTED]],
  ["{{args.anything}}", []],
])("%s loads, since a monitor may give its values", async (template, monitors) => {
  expect((await load(template, monitors)).sinks.ops).toMatchObject({ template });
});

test("a change is refused for the mistakes that it adds, and not for those that were there", async () => {
  const config = await load("{{args.amount}}", [TRANSFERS]);
  const saying = (template) => ({ ...config, sinks: { ops: { type: "stdout", template } } });
  const mistyped = saying("{{args.amout}}");
  await expect(refuseNewTemplateMistakes(config, mistyped)).rejects.toThrow('Did you mean "args.amount"?');
  await expect(refuseNewTemplateMistakes({ ...mistyped, monitors: [] }, mistyped)).rejects.toThrow("sinks/ops");
  await expect(refuseNewTemplateMistakes(mistyped, saying("{{args.amout}} {{args.frm}}"))).rejects.toThrow("args.frm");
  await expect(refuseNewTemplateMistakes(mistyped, saying("Paid {{args.amout}}"))).resolves.toBeUndefined();
});

test("a stored sink with mistakes stops neither the daemon nor another change", async () => {
  const store = join(tempDir(), "store.db");
  const database = await openDatabase(store);
  const template = "{{args.amout}} {{tx.hsh}}";
  const body = { type: "slack", url: "https://chat.invalid/hook", template, maxAttempts: 25, retryMs: 1_000 };
  await new ResourceStore(database).write({ kind: "sinks", id: "old", body });
  await database.close();
  const api = await testApi(await testSandbox(), { store });
  expect(await api.items("/v1/sinks")).toMatchObject([{ id: "old", template }]);
  expect((await api.post("/v1/monitors", { id: "m", network: "local", ...TRANSFERS })).status).toBe(201);
});

test("the API refuses the sink or the monitor that would leave a template's name without a value", async () => {
  const api = await testApi(await testSandbox());
  const sink = (template) => ({ id: "ops", type: "slack", url: "https://chat.invalid/hook", template });
  const monitor = { id: "m", network: "local", notify: ["ops"], ...TRANSFERS };
  const refused = { status: 422, text: expect.stringContaining("Did you mean") };
  expect((await api.post("/v1/sinks", sink("{{args.amout}}"))).status).toBe(201);
  expect(await api.post("/v1/monitors", monitor)).toMatchObject(refused);
  expect((await api.put("/v1/sinks/ops", sink("{{args.amount}}"))).status).toBe(200);
  expect((await api.post("/v1/monitors", monitor)).status).toBe(201);
  expect(await api.put("/v1/sinks/ops", sink("{{args.frm}}"))).toMatchObject(refused);
});

test("a monitor's template is checked against that monitor alone, and frees it from its sink's", async () => {
  await expect(load("{{name}}", [OFFERS, { ...TRANSFERS, template: "{{args.selling}}" }])).rejects.toThrow(
    'monitors[1].template: has no value called "args.selling"',
  );
  await expect(load("{{args.selling}}", [TRANSFERS, { ...OFFERS, template: "{{name}}" }])).rejects.toThrow("sinks.ops");
  await expect(load("{{name}}", [{ ...TRANSFERS, template: "{{key}}" }])).rejects.toThrow('no value called "key"');
  await expect(load("{{message}}", [])).rejects.toThrow('sinks.ops.template: has no value called "message"');
  await expect(load("{{name}}", [{ ...OFFERS, template: "{{severity}} {{args.selling}}" }])).resolves.toBeDefined();
});

const SILENCE = { absentFor: "10m", ...TRANSFERS };

async function mistakesOf(sink, ...given) {
  const monitors = given.map((more, index) => ({ id: `m${index}`, notify: ["ops"], ...more }));
  const mistakes = await templateMistakes({ sinks: { ops: sink }, monitors, specs: {} });
  return mistakes.map(({ path, name }) => `${path.join(".")} ${name}`);
}

test("a condition's template has the names of an alarm, and its sink's template owes it nothing", async () => {
  const template = "{{type}} {{message}} {{key}} {{result.any}} {{amounts.result}} {{args.to}} {{link}}";
  expect(await mistakesOf({ template: "{{args.to}}" }, { ...SILENCE, template }, SILENCE, OFFERS)).toEqual([
    "sinks.ops.template args.to",
    "monitors.0.template args",
    "monitors.0.template link",
  ]);
});

test.each([
  [{ a: ["{{json args.amout}}"] }, [TRANSFERS], ["sinks.ops.body.a.0 args.amout"]],
  ['{"a": "{{args.amout}}"}', [{ ...TRANSFERS, template: "{{name}}" }], ["sinks.ops.body.a args.amout"]],
  [{ a: "{{key}}" }, [TRANSFERS], ["sinks.ops.body.a key"]],
  [{ a: "{{summary}} {{args.to}}" }, [SILENCE], ["sinks.ops.body.a args"]],
  [{ a: "{{monitor}} is in trouble: {{message}}" }, [SILENCE], ["sinks.ops.body resolved"]],
  [{ a: "{{key}} {{amounts.result}}", b: "Got {{amounts.amount}}" }, [TRANSFERS, SILENCE], []],
  [{ a: "{{key}}", b: "{{json resolved}}" }, [SILENCE], []],
])("the body %j is checked against its monitors", async (body, monitors, expected) => {
  expect(await mistakesOf({ type: "webhook", body }, ...monitors)).toEqual(expected);
});

test("the API checks a monitor's template and a webhook's body, and keeps a body that it does not show", async () => {
  const api = await testApi(await testSandbox());
  const hook = {
    id: "ops",
    type: "webhook",
    url: "https://hook.invalid/",
    body: { a: "{{args.selling}}", key: "k3y" },
  };
  const monitor = { id: "m", network: "local", notify: ["ops"], ...OFFERS };
  const refused = (text) => ({ status: 422, text: expect.stringContaining(text) });
  expect((await api.post("/v1/sinks", hook)).body.body).toBe("[redacted]");
  expect((await api.put("/v1/sinks/ops", { ...hook, url: "[redacted]", body: "[redacted]" })).status).toBe(200);
  expect(await api.post("/v1/monitors", { ...monitor, ...TRANSFERS })).toMatchObject(refused("sinks/ops: body"));
  expect(await api.post("/v1/monitors", { ...monitor, template: "{{args.to}}" })).toMatchObject(refused("monitors/m"));
  expect((await api.post("/v1/monitors", { ...monitor, template: "{{args.selling}}" })).status).toBe(201);
});
