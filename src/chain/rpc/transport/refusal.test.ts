import { expect, test } from "vitest";
import { virtualClock } from "../../../../test/support/virtual-clock.js";
import { SorobanRpcClient } from "../client.js";
import { mayBeInFlight } from "../rpc-error.js";

const error = (code, message) => JSON.stringify({ jsonrpc: "2.0", id: 1, error: { code, message } });

/** A client whose endpoint names its network, and answers all else with this. */
function behind(status, body, more = {}) {
  const calls = [];
  const fetch = async (_, init) => {
    const { method } = JSON.parse(init.body);
    if (method === "getNetwork") return Response.json({ result: { passphrase: "Test", protocolVersion: 26 } });
    calls.push(method);
    return new Response(typeof body === "function" ? body() : body, { status });
  };
  const url = "https://a.invalid/v1/PathKey123?token=QUERY%2BKEY";
  return { calls, client: new SorobanRpcClient({ url, fetch, clock: virtualClock(), ...more }) };
}

const failureOf = (status, body) =>
  behind(status, body)
    .client.getEvents({ startLedger: 20 })
    .catch((thrown) => thrown);

test.each([
  [403, '{"message":"Your monthly quota is spent"}', "rpc_quota_spent", "HTTP 403: Your monthly quota is spent"],
  [402, "Payment Required", "rpc_quota_spent", "HTTP 402"],
  [403, '{"error":"out of credits"}', "rpc_quota_spent", "out of credits"],
  [429, error(429, "Monthly capacity limit exceeded"), "rpc_quota_spent", "Monthly capacity"],
  [200, error(-32005, "daily request count exceeded"), "rpc_quota_spent", "daily request count"],
  [429, "Quota exceeded", "rpc_rate_limited", "HTTP 429: Quota exceeded"],
  [403, "Quota exceeded: 100 requests per minute", "rpc_rate_limited", "per minute"],
  [200, error(-32005, "limit exceeded"), "rpc_rate_limited", "limit exceeded (-32005)"],
  [200, error(-32090, "slow down"), "rpc_rate_limited", "(-32090)"],
  [200, error(-32602, "Too many requests"), "rpc_rate_limited", "Too many requests"],
  [200, '{"error":{"message":"Rate limit reached"}}', "rpc_rate_limited", "Rate limit reached"],
  [200, "rate limited", "rpc_rate_limited", "rate limited"],
  [503, "<html><style>p{}</style><h1>Too Many\nRequests</h1></html>", "rpc_rate_limited", "503: Too Many Requests"],
  [400, error(-32600, "startLedger must be within the ledger range: 50 - 90"), "ledger_missing", "50 - 90"],
  [500, "startLedger must be within the ledger range: 5 - 9", "rpc_behind", "5 - 9"],
  [400, error(-32600, "limit must not exceed 100"), "rpc_too_large", "must not exceed"],
  [200, error(-32005, "response size exceeded"), "rpc_too_large", "response size"],
  [400, error(-32602, "filter 1 invalid"), "rpc_refused", "filter 1 invalid"],
  [401, error(-32602, "invalid key"), "rpc_unavailable", "invalid key"],
  [429, "This plan allows 10 requests per second and 100,000 per day", "rpc_rate_limited", "per second"],
  [429, "Slow down, or see our monthly plans", "rpc_rate_limited", "Slow down"],
  [401, "This key is disabled. Remove it to use the rate-limited endpoint", "rpc_unavailable", "disabled"],
  [200, error(-32005, "query returned more than 500 results"), "rpc_too_large", "500 results"],
  [502, "", "rpc_unavailable", "HTTP 502"],
])("HTTP %i with %s is %s", async (status, body, code, shown) => {
  expect(await failureOf(status, body)).toMatchObject({ code, message: expect.stringContaining(shown) });
});

test("a spent quota is not asked again at once, and the error says what to do", async () => {
  const { client, calls } = behind(403, "quota exhausted");
  await expect(client.getHealth()).rejects.toMatchObject({ retryable: true, hint: expect.stringContaining("plan") });
  expect(calls).toHaveLength(1);
});

test("an error page is cut short, scrubbed and made printable, even if it never ends", async () => {
  const page = `\u001b[2Jno pathkey123, QUERY+KEY or QUERY%2BKEY here ${"x ".repeat(500)}`;
  const endless = () => new ReadableStream({ pull: (stream) => stream.enqueue(Buffer.from(page)) });
  const { message } = await failureOf(403, endless);
  expect(message).toContain("HTTP 403: \\u001b[2Jno …, … or … here x x");
  expect(message.length).toBeLessThan(400);
});

test("a secret is scrubbed from JSON of any shape, however it is escaped", async () => {
  expect((await failureOf(401, '{"detail":"bad key QUERY\\u002BKEY"}')).message).toContain('{"detail":"bad key …"}');
});

test.each(["QUERY&#x2B;KEY", "QUERY KEY", "only QUERY"])(
  "a secret is scrubbed when it is quoted as %s",
  async (quoted) => {
    expect((await failureOf(403, `Key ${quoted} is unknown`)).message).not.toContain("QUERY");
  },
);

test("a short Retry-After makes it a rate limit, whatever the words", async () => {
  const fetch = async () => new Response("Daily limit exceeded", { status: 429, headers: { "retry-after": "1" } });
  const client = new SorobanRpcClient({ url: "https://a.invalid", fetch, clock: virtualClock() });
  await expect(client.getHealth()).rejects.toMatchObject({ code: "rpc_rate_limited" });
});

test("a secret that the size limit cuts in two is not shown", async () => {
  expect((await failureOf(403, `${" ".repeat(16_384 - 7)}PathKey123`)).message).toMatch(/HTTP 403$/);
});

test("an error page that breaks off is judged by its status", async () => {
  const broken = () => new ReadableStream({ pull: (stream) => stream.error(new Error("reset")) });
  expect(await failureOf(429, broken)).toMatchObject({ code: "rpc_rate_limited" });
});

test.each([
  [200, error(-32005, "limit exceeded"), true],
  [200, "rate limited", true],
  [503, "too many requests", true],
  [500, error(-32602, "invalid params"), true],
  [500, error(-32098, "queue is full"), true],
  [400, error(-32603, "could not submit transaction to stellar-core"), true],
  [400, error(-32001, "request exceeded processing limit threshold"), true],
  [403, "quota exhausted", false],
  [400, error(-32602, "invalid params"), false],
])("after HTTP %i with %s, that a transaction may be in flight is %s", async (status, body, inFlight) => {
  const { client, calls } = behind(status, body, { onRateLimit: () => {} });
  expect(await client.sendTransaction("AAAA").catch(mayBeInFlight)).toBe(inFlight);
  expect(calls).toHaveLength(1);
});
