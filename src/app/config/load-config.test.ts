import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Keypair } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { PAYER, XLM_CONTRACT } from "../../../test/support/alerts.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { loadConfig } from "./load-config.js";

const CLEAN = `# Café alerts
server: { port: "\${PORT:-7801}" }
networks:
  mainnet:
    rpc: [{ name: primary, url: "\${RPC_URL}" }]
sinks:
  ops: { type: file, path: alerts.jsonl }
monitors:
  - id: large
    network: mainnet
    spec: { catalog: stellar-asset }
    select: { events: [transfer] }
    where: args.amount >= 10000000000
    notify: [ops]
workers:
  - id: pay
    network: mainnet
    operator: ${PAYER}
    targetContractId: ${XLM_CONTRACT}
    functionName: pay
    args: [170141183460469231731687303715884105727, 7, 0x00ff]
    trigger: { kind: time, schedule: { kind: cron, expression: "0 0 * * *", timezone: UTC } }
`;
const env = { RPC_URL: "https://rpc.example/key-123" };

function load(text, options = {}, directory = tempDir()) {
  writeFileSync(join(directory, "sidereal.yaml"), text);
  return loadConfig(join(directory, "sidereal.yaml"), { env, ...options });
}

test("fills in variables and defaults, keeps big integers exact, and finds paths beside the file", async () => {
  const directory = tempDir();
  expect(await load(CLEAN, {}, directory)).toMatchObject({
    store: join(directory, "sidereal.db"),
    server: { host: "127.0.0.1", port: 7801 },
    networks: {
      mainnet: { passphrase: "Public Global Stellar Network ; September 2015", rpc: [{ url: env.RPC_URL }] },
    },
    sinks: { ops: { path: join(directory, "alerts.jsonl") } },
    workers: [{ args: ["170141183460469231731687303715884105727", 7, "0x00ff"] }],
  });
});

test.each([
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["CR", CLEAN.replaceAll("\n", "\r")],
  ["a byte-order mark", `\ufeff${CLEAN}`],
  ["blank lines and stray spaces", CLEAN.replaceAll("\n", "  \n\n")],
  ["a section with nothing in it", `${CLEAN}backstops:\n`],
])("%s changes nothing", async (_name, text) => {
  const directory = tempDir();
  expect(await load(text, {}, directory)).toEqual(await load(CLEAN, {}, directory));
});

test("a variable gives a number or a boolean wherever one is expected, and text everywhere else", async () => {
  const mail = 'type: email, host: h, port: "${N}", password: "${N}", from: Alerts <a@b.co>, to: [a@b.co]';
  const text = CLEAN.replace("type: file, path: alerts.jsonl", `${mail}, template: "\${{amounts.amount}}"`)
    .replace("    notify: [ops]", "    includeFailed: ${B}\n    maxBacklog: ${N}")
    .replace('cron, expression: "0 0 * * *"', 'interval, everyMs: 60000, startAt: "${N}"');
  expect(await load(text, { env: { ...env, N: "0465", B: "True" } })).toMatchObject({
    sinks: { ops: { port: 465, password: "0465", template: "${{amounts.amount}}" } },
    monitors: [{ includeFailed: true, maxBacklog: 465 }],
    workers: [{ trigger: { schedule: { startAt: 465 } } }],
  });
  await expect(load(text, { env: { ...env, N: "1k", B: "1" } })).rejects.toThrow(
    /port: must be a number.*true or false/s,
  );
});

test.each([
  ["args.amount >= 10000000000", "!has(args.asset)", "whole expression in single quotes"],
  ["args.amount >= 10000000000", '"native" == args.asset', "whole expression in single quotes"],
  ['"0 0 * * *"', "@daily", "schedule in quotes"],
  ["workers:", "---\nworkers:", "one document"],
])("%j as %j is not YAML, and the hint says how to write it", async (right, wrong, hint) => {
  await expect(load(CLEAN.replace(right, wrong))).rejects.toMatchObject({ hint: expect.stringContaining(hint) });
});

test("JSON is read too, with exact integers", async () => {
  const trigger = { kind: "time", schedule: { kind: "after-last", everyMs: 60_000 } };
  const worker = {
    id: "w",
    network: "testnet",
    operator: PAYER,
    targetContractId: XLM_CONTRACT,
    functionName: "f",
    trigger,
  };
  const json = JSON.stringify({ networks: { testnet: {} }, workers: [{ ...worker, args: [1] }] }, null, "\t");
  expect((await load(json.replace(/\[\s*1\s*\]/, "[9007199254740993]"))).workers[0].args).toEqual(["9007199254740993"]);
});

test.each([
  ["    notify:", "    notfy:", 'sidereal.yaml:14:5: monitors[0].notfy: unknown key. Did you mean "notify"?'],
  ["monitors:", "Monitors:", 'sidereal.yaml:8:1: Monitors: unknown key. Did you mean "monitors"?'],
  ["[ops]", "[opz]", 'sidereal.yaml:14:14: monitors[0].notify[0]: there is no sink "opz". Did you mean "ops"?'],
  ["[ops]", "ops", "sidereal.yaml:14:5: monitors[0].notify: must be a list, such as [a, b]"],
  ["[transfer]", "[tranfser]", /sidereal.yaml:12:5: monitors\[0\].select: .*tranfser.*transfer/s],
  ["args.amount", "args.amuont", /sidereal.yaml:13:5: monitors\[0\].where: .*\^/s],
  ["  mainnet:", "  local:", "sidereal.yaml:4:3: networks.local: needs a passphrase"],
  ["type: file", "type: slak", 'sidereal.yaml:7:10: sinks.ops.type: is not known. Did you mean "slack"?'],
  ["type: file, ", "", "sinks.ops.type: must be one of webhook, slack,"],
  [" [ops]", "", "sidereal.yaml:14:5: monitors[0].notify: has no value"],
  [/\[\{ name.*/, "[https://rpc.example]", "rpc[0]: must be a set of keys and values: name, url, headers"],
  ["RPC_URL", "RPC-URL", "sidereal.yaml:5:33: a variable is written ${NAME} or"],
  ["{ port:", "{ prot:", 'sidereal.yaml:2:11: server.prot: unknown key. Did you mean "port"?'],
  ["{ catalog: stellar-asset }", "missing.wasm", /sidereal.yaml:11:5: monitors\[0\].spec: Cannot read the spec/],
  ["RPC_URL", "RPC_URI", "sidereal.yaml:5:33: the variable RPC_URI is not set"],
  ["RPC_URL", "SIDEREAL_OPERATOR_SECRET", "which no config may use"],
  ["    network: mainnet\n    spec", "    id: again\n    spec", "sidereal.yaml:10:5: Map keys must be unique"],
  ["    notify", "\tnotify", /sidereal.yaml:1[34]:\d+: .*[Tt]ab/],
  [", timezone: UTC", "", /sidereal.yaml:22:\d+: workers\[0\].trigger.schedule.timezone/],
])("writing %j as %j is refused with the place and the fix", async (right, wrong, message) => {
  await expect(load(CLEAN.replace(right, wrong))).rejects.toThrow(message);
});

test.each(["", "# nothing yet\n"])(
  "a file of %j is refused, so that it cannot pass for one that watches nothing",
  async (text) => {
    await expect(load(text)).rejects.toThrow("sidereal.yaml declares nothing");
  },
);

test("a file in another encoding is refused with the reason", async () => {
  for (const bytes of [Buffer.from(CLEAN, "latin1"), Buffer.from(`\ufeff${CLEAN}`, "utf16le")]) {
    await expect(load(bytes)).rejects.toMatchObject({ hint: "Save it as UTF-8." });
  }
});

test("a secret key is refused wherever it stands, and is not repeated", async () => {
  const secret = Keypair.random().secret();
  for (const place of [PAYER, "functionName", "ops]", "args.amount"]) {
    const error = await load(CLEAN.replace(place, place === "ops]" ? `${secret}]` : secret)).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "secret_refused", message: expect.stringMatching(/sidereal.yaml:\d+:\d+: /) });
    expect(error.message + error.hint).not.toContain(secret.slice(0, 8));
  }
});

test("a variable's text cannot add structure, and a bad URL is not repeated", async () => {
  const error = await load(CLEAN, { env: { RPC_URL: 'key-123" }, { name: b' } }).catch((thrown) => thrown);
  expect(error.message).toMatch(/rpc\[0\].url: must be an http:\/\/ or https:\/\/ URL$/);
});

test("sections that a command does not read need no variables", async () => {
  const config = await load(CLEAN.replace("alerts.jsonl", '"${UNSET}"'), { only: ["networks", "workers"] });
  expect(config.workers).toHaveLength(1);
});
