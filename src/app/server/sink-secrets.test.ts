import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { alert } from "../../../test/support/alerts.js";
import { apiClient } from "../../../test/support/api.js";
import { testReceiver } from "../../../test/support/receiver.js";
import { mailServer, openSink } from "../../../test/support/sinks.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { silentLogger } from "../../base/logger.js";
import { holdsSecret } from "../../notify/sinks/secrets.js";
import { SINK_KINDS } from "../../notify/sinks/sink-kinds.js";
import { run } from "../engine/run.js";

const SECRET = "hush0hush1hush2hush3hush4hush5xy";

/**
 * Settings of any kind, with the secret in each that is not shown. They lead to servers on loopback that refuse
 * everything and quote what they were sent.
 */
async function settingsOf({ schema, secrecy }) {
  const receiver = await testReceiver(({ path, headers, json }) => {
    const quoted = [path, ...Object.values(headers), ...Object.values(json)].map((value) => JSON.stringify(value));
    const description = `refused ${quoted.filter((text) => text.includes(SECRET)).join(" ")}`;
    return { status: 400, body: JSON.stringify({ description }) };
  });
  const { host, port, tls } = (await mailServer()).settings;
  const byName = { type: schema.shape.type.value, host, port, tls, path: join(tempDir(), SECRET, "alerts") };
  const unshown = [SECRET, `${receiver.url}/${SECRET}`, `1:${SECRET}`, { "x-key": SECRET }];
  const shown = [undefined, "a@example.com", ["a@example.com"], 1];
  const entries = Object.entries(schema.shape).map(([key, setting]) => {
    const candidates = key in byName ? [byName[key]] : (secrecy[key] ?? "shown") === "shown" ? shown : unshown;
    const accepted = candidates.filter((value) => setting.safeParse(value).success);
    expect(accepted, `a value for ${key}`).not.toEqual([]);
    return [key, accepted[0]];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

describe.each(SINK_KINDS.map((kind) => [kind.schema.shape.type.value, kind]))("a %s sink", (type, kind) => {
  test("says of each setting whether it is secret, and takes for secret what sounds so", () => {
    const keys = Object.keys(kind.schema.shape).filter((key) => key !== "type" && key !== "template");
    expect(Object.keys(kind.secrecy).sort()).toEqual(keys.sort());
    const credentials = keys.filter((key) => /url|key|token|secret|password|user|headers/i.test(key));
    expect(credentials.filter((key) => kind.secrecy[key] !== "secret")).toEqual([]);
  });

  test("shows no secret in the API, whether the config or the API declared it", async () => {
    const settings = await settingsOf(kind);
    const server = { port: 0, allowPrivateTargets: true };
    const engine = await run({ store: ":memory:", server, sinks: { own: settings } }, { logger: silentLogger });
    onTestFinished(() => engine.stop());
    const api = apiClient(engine.url);
    const made = await api.post("/v1/sinks", { ...settings, id: "made" });
    expect(made.status).toBe(kind.target ? 201 : 422);
    const listed = await api.get("/v1/sinks");
    expect(listed.body.items.map((sink) => sink.type)).toEqual(kind.target ? [type, type] : [type]);
    for (const { text } of [made, listed, await api.get("/v1/status")]) expect(text).not.toContain(SECRET);
    const described = JSON.stringify((await api.get("/openapi.json")).body.paths["/v1/sinks"].post.requestBody);
    expect(described.includes(`"${type}"`)).toBe(kind.target !== undefined);
  });

  const hidesAny = Object.values(kind.secrecy).some((secrecy) => secrecy !== "shown");
  if (hidesAny) {
    test("shows no secret in the error of a failed delivery", async () => {
      const settings = await settingsOf(kind);
      expect(kind.target?.host(kind.schema.parse(settings)) ?? "127.0.0.1").toBe("127.0.0.1");
      const sending = openSink(settings).send([alert(7)], new AbortController().signal);
      await expect(sending).rejects.toThrow(/refused .*…|no such login: …|ENOENT/);
      await expect(sending).rejects.not.toThrow(SECRET);
    });
  }
});

test.each([
  [{ type: "file", path: "alerts.jsonl", format: "jsonl", maxAttempts: 25, retryMs: 1_000 }, false],
  [{ type: "stdout", template: "{{name}}" }, false],
  [{ type: "slack", url: "https://example.com/a" }, true],
  [{ type: "file", path: "alerts.jsonl", password: "of a program's own type of that name" }, true],
  [{ type: "queue", path: "of a program's own type" }, true],
])("whether %j holds a secret is %s", (settings, expected) => {
  expect(holdsSecret(settings)).toBe(expected);
});
