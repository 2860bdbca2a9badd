import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { alert } from "../../../test/support/alerts.js";
import { testReceiver } from "../../../test/support/receiver.js";
import { mailServer, openSink } from "../../../test/support/sinks.js";
import { tempDir } from "../../../test/support/temp-dir.js";
import { sinkSchema } from "./sink-schema.js";

const signal = new AbortController().signal;
const TOKEN = "123456:AAHk3vQ9-zzTopSecret_x";

function failureOf(settings, publicOnly?) {
  return openSink(settings, publicOnly)
    .send([alert(7)], signal)
    .then(
      () => expect.unreachable("it was delivered"),
      (error) => error,
    );
}

function handlingOf({ hold, retryable, retryAfterMs }) {
  return hold ?? (retryAfterMs === undefined ? (retryable ? "retry" : "reject") : "pause");
}

const target = (type, url) => (type === "telegram" ? { type, apiUrl: url, token: TOKEN, chatId: -5 } : { type, url });

async function refusedBy(type, answer) {
  return failureOf(target(type, (await testReceiver(() => answer)).url));
}

const telegram = (status, description, parameters?) => ({
  status,
  body: JSON.stringify({ ok: false, error_code: status, description, parameters }),
});

test.each([
  [400, "Bad Request: chat not found", "probe"],
  [400, "Bad Request: message thread not found", "probe"],
  [400, "Bad Request: TOPIC_CLOSED", "probe"],
  [400, "Bad Request: not enough rights to send text messages to the chat", "probe"],
  [401, "Unauthorized", "probe"],
  [403, "Forbidden: bot was blocked by the user", "probe"],
  [403, "Forbidden: bot was kicked from the supergroup chat", "probe"],
  [404, "Not Found", "probe"],
  [400, "Bad Request: message is too long", "reject"],
  [502, "Bad Gateway", "retry"],
])("Telegram's %i %s keeps its reason, and means %s", async (status, reason, handling) => {
  const error = await refusedBy("telegram", telegram(status, reason));
  expect([error.message, handlingOf(error)]).toEqual([`HTTP ${status}: ${reason}`, handling]);
});

test.each([
  [404, 10015, "Unknown Webhook", "stop"],
  [401, 50027, "Invalid Webhook Token", "stop"],
  [403, 50013, "Missing Permissions", "probe"],
  [400, 220001, "Webhooks posted to forum channels must have a thread_name or thread_id", "probe"],
  [400, 200000, "Message was blocked by automatic moderation", "reject"],
])("Discord's %i with code %i (%s) means %s", async (status, code, message, handling) => {
  const error = await refusedBy("discord", { status, body: JSON.stringify({ message, code }) });
  expect([error.message, handlingOf(error)]).toEqual([`HTTP ${status}: ${message}`, handling]);
});

test.each([
  [400, "user_not_found", "probe"],
  [403, "action_prohibited", "probe"],
  [404, "channel_not_found", "probe"],
  [410, "channel_is_archived", "probe"],
  [400, "invalid_payload", "reject"],
  [500, "rollup_error", "retry"],
])("Slack's %i %s means %s", async (status, body, handling) => {
  const error = await refusedBy("slack", { status, body });
  expect([error.message, handlingOf(error)]).toEqual([`HTTP ${status}: ${body}`, handling]);
});

test.each([
  [410, undefined, "stop"],
  [301, undefined, "probe"],
  [401, undefined, "probe"],
  [404, undefined, "probe"],
  [413, undefined, "reject"],
  [503, undefined, "retry"],
  [503, "soon", "retry"],
  [503, "-5", "retry"],
  [503, "Wed, 21 Oct 2015 07:28:00 GMT", "retry"],
  [503, "120", "pause"],
])("a webhook's %i with Retry-After %s means %s", async (status, retryAfter, handling) => {
  const headers = retryAfter ? { "retry-after": retryAfter } : {};
  expect(handlingOf(await refusedBy("webhook", { status, headers }))).toBe(handling);
});

test("a 503's Retry-After may be a date", async () => {
  const date = "Fri, 01 Jan 2100 00:00:00 GMT";
  const longest = Date.parse(date) - Date.now();
  const { retryAfterMs } = await refusedBy("webhook", { status: 503, headers: { "retry-after": date } });
  expect(retryAfterMs).toBeLessThanOrEqual(longest);
  expect(retryAfterMs).toBeGreaterThanOrEqual(Date.parse(date) - Date.now());
});

describe("a service's reason", () => {
  test.each([
    ["text", (said) => said],
    ["a page", (said) => `<html><style>p{}</style><p>${said}</p></html>`],
    ["JSON with escapes", (said) => JSON.stringify({ detail: said }).replaceAll("S", "\\u0053")],
  ])("in %s loses the URL and the credentials that it quotes", async (_form, wrap) => {
    const receiver = await testReceiver(({ path, headers }) => ({
      status: 401,
      body: wrap(`denied ${path} ${decodeURIComponent(path)} ${headers.authorization} at http://${headers.host}/x`),
    }));
    const url = `${receiver.url}/in/PathSecret1?key=Query%2BSecret2`;
    const { message } = await failureOf({ type: "webhook", url, headers: { authorization: "Bearer HeadSecret3" } });
    expect(message).toMatch(/^HTTP 401: .*denied/);
    expect(message).not.toMatch(/ecret|127\.0|<p>/);
  });

  test("loses a bot's token", async () => {
    const { message } = await refusedBy("telegram", telegram(404, `No route /bot${encodeURIComponent(TOKEN)}/send`));
    expect(message).toContain("No route");
    expect(message).not.toMatch(/AAHk3vQ9|TopSecret/);
  });

  test("is one short line with no control character", async () => {
    const { message } = await refusedBy("webhook", { status: 500, body: `a\r\n\0\u001b[2J${" word".repeat(9_000)}` });
    expect(message).toMatch(/^HTTP 500: a \\u0000\\u001b\[2J word/);
    expect(message).toHaveLength("HTTP 500: ".length + 300);
  });
});

test("Telegram gets the topic, and a group that became a supergroup is followed", async () => {
  const moved = telegram(400, "Bad Request: group chat was upgraded to a supergroup chat", {
    migrate_to_chat_id: -1001234567890,
  });
  const receiver = await testReceiver(({ json }) => (json.chat_id === -5 ? moved : 200));
  const sink = openSink({ ...target("telegram", receiver.url), topicId: 42 });
  expect([await sink.send([alert(7)], signal), await sink.send([alert(8)], signal)]).toEqual([1, 1]);
  expect(receiver.requests.map(({ json }) => [json.chat_id, json.message_thread_id])).toEqual([
    [-5, 42],
    [-1001234567890, 42],
    [-1001234567890, 42],
  ]);
});

test("a Telegram chat that keeps moving is not chased", async () => {
  const moved = (id) => telegram(400, "Bad Request: group chat was upgraded", { migrate_to_chat_id: id - 1 });
  const receiver = await testReceiver(({ json }) => moved(json.chat_id));
  expect(handlingOf(await failureOf(target("telegram", receiver.url)))).toBe("probe");
  expect(receiver.requests).toHaveLength(2);
});

test("Discord is asked to confirm, by a client named in its form, and keeps the URL's thread", async () => {
  const receiver = await testReceiver();
  await openSink(target("discord", `${receiver.url}/api/webhooks/1/a?thread_id=9&wait=false`)).send([alert(7)], signal);
  expect(receiver.requests).toMatchObject([
    {
      path: "/api/webhooks/1/a?thread_id=9&wait=true",
      headers: { "user-agent": expect.stringMatching(/^DiscordBot \(https:\/\/\S+, \d+\.\d+\.\d+\S*\)$/) },
    },
  ]);
});

describe("email", () => {
  test.each([
    ["a@example.com", 553, "probe"],
    ["a@example.com", 552, "reject"],
    ["b@example.com", 550, "probe"],
    ["b@example.com", 450, "retry"],
    ["DATA", 554, "reject"],
    ["DATA", 451, "retry"],
  ])("refused at %s with %i means %s", async (what, code, handling) => {
    const { settings, refusals } = await mailServer();
    refusals.set(what, [code, "not from here"]);
    const error = await failureOf(settings);
    expect(error.message).toMatch(new RegExp(`^SMTP ${code} .*: not from here$`));
    expect(handlingOf(error)).toBe(handling);
  });

  test("is held for a wrong password, which its reason does not hold", async () => {
    const { settings } = await mailServer();
    const error = await failureOf({ ...settings, password: "hunter2" });
    expect([error.message, handlingOf(error)]).toEqual(["SMTP 535 (EAUTH): no such login: …", "probe"]);
  });

  test("is held for the wrong kind of TLS, and for a private address", async () => {
    const { settings } = await mailServer();
    const errors = [
      await failureOf({ ...settings, tls: "starttls" }),
      await failureOf({ ...settings, tls: "implicit" }),
      await failureOf(settings, true),
    ];
    expect(errors.map(handlingOf)).toEqual(["probe", "probe", "probe"]);
  });

  test.each([
    [{ port: 465 }, "implicit"],
    [{ port: 465, tls: "none" }, "none"],
    [{ port: 25 }, "starttls"],
    [{}, "starttls"],
  ])("with %j uses %s", (given, tls) => {
    const email = { type: "email", host: "mail.test", from: "a@example.com", to: ["b@example.com"] };
    expect(sinkSchema.parse({ ...email, ...given }).tls).toBe(tls);
  });
});

test("a file in a folder that does not exist is held", async () => {
  const error = await failureOf({ type: "file", path: join(tempDir(), "missing", "alerts.jsonl") });
  expect([error.message, handlingOf(error)]).toEqual(["no such file or directory (ENOENT)", "probe"]);
});
