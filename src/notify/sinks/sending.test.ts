import { createHmac } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { alert } from "../../../test/support/alerts.js";
import { resolveLocally, testProxy, useProxy } from "../../../test/support/proxy.js";
import { testReceiver } from "../../../test/support/receiver.js";
import { mailServer, openSink as open } from "../../../test/support/sinks.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { namesPrivateHost, publicLookup } from "../transport/public-address.js";

const signal = new AbortController().signal;
const HOSTILE = "<!channel> @everyone *b* [a](https://x.example)\r\nBcc: a@x.example\u001b[2J\u009b\u202e";
const hostile = alert(7, { name: HOSTILE, args: { [HOSTILE]: HOSTILE } });

describe("webhook", () => {
  test("is signed as Standard Webhooks says, under the same id each time", async () => {
    const receiver = await testReceiver();
    const key = Buffer.from("a key of twenty-four bytes");
    const sink = open({ type: "webhook", url: `${receiver.url}/hook?a=1`, secret: `whsec_${key.toString("base64")}` });
    expect(await sink.send([alert(7, { args: { note: "é" } }), alert(8)], signal)).toBe(1);
    await sink.send([alert(7)], signal);

    const [{ path, headers, body, json }, again] = receiver.requests;
    const signed = [headers["webhook-id"], headers["webhook-timestamp"], body].join(".");
    expect(headers["webhook-signature"]).toBe(`v1,${createHmac("sha256", key).update(signed).digest("base64")}`);
    expect(new Webhook(key.toString("base64")).verify(body, headers)).toEqual(json);
    expect(path).toBe("/hook?a=1");
    expect(json).toMatchObject({
      type: "monitor.match",
      timestamp: "2026-06-19T00:20:52.000Z",
      data: { monitor: "big" },
    });
    expect(again.json.data.occurrence.args.amount).toBe("12345000001");
    expect(again.headers["webhook-id"]).toBe(headers["webhook-id"]);
  });

  test.each([
    [{ status: 500 }, { message: "HTTP 500", retryable: true, retryAfterMs: undefined }],
    [{ status: 422 }, { retryable: false }],
    [{ status: 302, headers: { location: "/elsewhere" } }, { message: "HTTP 302" }],
    [{ status: 429, headers: { "retry-after": "7" } }, { retryAfterMs: 7_000 }],
    [{ status: 429, body: '{"parameters":{"retry_after": 1.5}}' }, { retryAfterMs: 1_500 }],
  ])("takes %j as a failure", async (answer, failure) => {
    const receiver = await testReceiver(() => answer);
    await expect(open({ type: "webhook", url: receiver.url }).send([alert(7)], signal)).rejects.toMatchObject(failure);
    expect(receiver.requests).toHaveLength(1);
  });

  test("counts a success whose answer is too long to read", async () => {
    const receiver = await testReceiver(() => ({ status: 200, body: "x".repeat(1_000_000) }));
    expect(await open({ type: "webhook", url: receiver.url }).send([alert(7)], signal)).toBe(1);
  });

  test("does not reach a private address when it may not", async () => {
    const receiver = await testReceiver();
    const sink = open({ type: "webhook", url: receiver.url }, true);
    await expect(sink.send([alert(7)], signal)).rejects.toThrow("private address");
    expect(receiver.requests).toEqual([]);
    const error = await new Promise((done) => publicLookup("localhost", { all: true }, done));
    expect(error).toMatchObject({ message: expect.stringContaining("private address") });
  });

  test("knows private hosts in every spelling", () => {
    const hosts = [
      "0x7f.1",
      "[::1]",
      "[::ffff:127.0.0.1]",
      "LOCALHOST.",
      "10.0.0.1",
      "[fd00::1]",
      "example.com",
      "1.1.1.1",
    ];
    const verdicts = hosts.map((host) => namesPrivateHost(new URL(`http://${host}`).hostname));
    expect(verdicts).toEqual([true, true, true, true, true, true, false, false]);
  });
});

describe.each([
  ["slack", 4_000, (url) => ({ url }), "text", /<|@everyone|x\.example/, { mrkdwn: false }],
  [
    "discord",
    2_000,
    (url) => ({ url }),
    "content",
    /(?<!\\)[*[<]|@everyone|x\.example/,
    { allowed_mentions: { parse: [] } },
  ],
  [
    "telegram",
    4_096,
    (apiUrl) => ({ apiUrl, token: "1:a", chatId: -5 }),
    "text",
    /@everyone|x\.example/,
    { chat_id: -5 },
  ],
])("%s", (type, limit, settings, field, live, fixed) => {
  async function sent(messages) {
    const receiver = await testReceiver();
    const count = await open({ type, ...settings(receiver.url) }).send(messages, signal);
    expect(receiver.requests[0].json).toMatchObject(fixed);
    return { count, text: receiver.requests[0].json[field] };
  }

  test("lets no mention, markup or link from the chain through", async () => {
    for (const { text } of [await sent([hostile]), await sent([hostile, hostile])]) {
      expect(text).toContain("everyone");
      expect(text).not.toMatch(live);
      expect(text).not.toMatch(/^Bcc|[^\P{Cc}\n]|\u202e/mu);
    }
  });

  test("folds a backlog into a digest that fits, and counts only what it lists", async () => {
    const { count, text } = await sent(Array.from({ length: 100 }, (_, index) => alert(index + 1)));
    expect(count).toBeGreaterThan(5);
    expect(text.length).toBeLessThanOrEqual(limit);
    expect(text.match(/ledger \d+/g)).toEqual(Array.from({ length: count }, (_, index) => `ledger ${index + 1}`));
  });

  test("cuts one long alert to the service's limit", async () => {
    const args = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`key${index}`, "x".repeat(500)]));
    expect((await sent([alert(7, { args })])).text).toHaveLength(limit);
  });
});

describe("email", () => {
  test("keeps text from the chain out of its headers", async () => {
    const { mails, settings } = await mailServer();
    await open(settings).send([hostile], signal);
    expect(mails[0].to).toEqual(["b@example.com"]);
    expect(mails[0].raw).toMatch(/^Content-Type: text\/plain/m);
    expect(mails[0].raw).not.toMatch(/^Bcc/m);
  });

  test("goes straight to its server, whatever proxy is set for HTTP", async () => {
    const [{ mails, settings }, proxy] = [await mailServer(), await testProxy()];
    useProxy({ HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url });
    resolveLocally("mail.test");
    await open({ ...settings, host: "mail.test" }).send([alert(7)], signal);
    expect([mails.length, proxy.requests]).toEqual([1, []]);
  });

  test("fails on a wrong password, without TLS when it asked for it, and on a private address", async () => {
    const { mails, settings } = await mailServer();
    await expect(open({ ...settings, password: "wrong" }).send([alert(7)], signal)).rejects.toThrow("SMTP 535 (EAUTH)");
    await expect(open({ ...settings, tls: "starttls" }).send([alert(7)], signal)).rejects.toThrow("ETLS");
    await expect(open({ ...settings, tls: "implicit" }).send([alert(7)], signal)).rejects.toThrow("SMTP failed");
    await expect(open(settings, true).send([alert(7)], signal)).rejects.toThrow("private address");
    expect(mails).toEqual([]);
  });
});

test("a file gets a line of JSON for each alert, also after a torn line, and no terminal control", async () => {
  const path = join(tempDir(), "alerts.jsonl");
  writeFileSync(path, '{"torn');
  expect(await open({ type: "file", path }).send([hostile, alert(8)], signal)).toBe(2);
  const [, first, second] = readFileSync(path, "utf8").split("\n");
  expect(first).not.toMatch(/\p{Cc}|\u202e/u);
  expect(JSON.parse(first)).toMatchObject({ id: hostile.id, data: { occurrence: { name: HOSTILE } } });
  expect(JSON.parse(second).data.occurrence.block.number).toBe(8);
});
