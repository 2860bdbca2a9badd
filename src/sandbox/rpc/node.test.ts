import { rpc, xdr } from "@stellar/stellar-sdk";
import { expect, it } from "vitest";
import { counter, testSandbox } from "../../../test/support/sandbox.js";
import { ask, build, sandboxWithClient } from "../../../test/support/sandbox-client.js";

const HEALTH = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "getHealth" });
const post = (url, body, signal?) =>
  fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body, signal });

it("speaks JSON-RPC over HTTP as stellar-rpc does", async () => {
  const { url } = await testSandbox();
  const said = async (answer) => [(await answer).status, (await (await answer).text()).trim()];
  expect(await said(fetch(url))).toEqual([405, ""]);
  expect(await said(fetch(url, { method: "POST", body: HEALTH }))).toEqual([415, ""]);
  expect(await said(post(url, "{"))).toEqual([500, "[-32700] invalid request value"]);
  expect(await said(post(url, HEALTH.padEnd(512 * 1024 + 1)))).toEqual([500, "http: request body too large"]);
  expect(await said(post(url, '[{"jsonrpc":"2.0","method":"getHealth"}]'))).toEqual([204, ""]);
  const batch = await (await post(url, `[${HEALTH}, 7]`)).json();
  expect(batch).toMatchObject([
    { id: 1, result: { status: "healthy" } },
    { id: null, error: { code: -32600 } },
  ]);
});

it("lets a page of any origin call it", async () => {
  const { url } = await testSandbox();
  const origin = "http://localhost:5173";
  const asking = { origin, "access-control-request-method": "POST", "access-control-request-headers": "content-type" };
  const preflight = await fetch(url, { method: "OPTIONS", headers: asking });
  expect(preflight.status).toBe(204);
  expect(Object.fromEntries(preflight.headers)).toMatchObject({
    "access-control-allow-origin": origin,
    "access-control-allow-methods": "POST",
    "access-control-allow-headers": "content-type",
  });
  const call = await fetch(url, {
    method: "POST",
    headers: { origin, "content-type": "application/json" },
    body: HEALTH,
  });
  expect(call.headers.get("access-control-allow-origin")).toBe(origin);
  expect((await fetch(url, { method: "OPTIONS" })).status).toBe(405);
});

it.each([
  ["getHealth", 7, -32600],
  ["getNetwork", "", -32600],
  ["getEvents", false, -32600],
  ["getHealth", [], -32602],
  ["getTransactions", [], -32602],
  ["getHealth", {}, undefined],
  ["getHealth", null, undefined],
])("answers %s with the params %j with the error %s", async (method, params, code) => {
  const { node } = await testSandbox();
  const { body } = await node.handle(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }));
  expect(JSON.parse(body).error?.code).toBe(code);
});

it("answers from the past when it lags, and is unhealthy only when stalled", async () => {
  const { sandbox, alice, bob } = await sandboxWithClient();
  const node = await sandbox.addNode({ lag: 8 });
  const server = new rpc.Server(node.url, { allowHttp: true });
  const before = String(sandbox.sequence(alice.publicKey()));
  const hash = await sandbox.pay(alice, bob.publicKey(), 1n);
  await sandbox.closeLedgers(8);
  expect((await server.getHealth()).latestLedger).toBe(1000);
  expect((await server.getAccount(alice.publicKey())).sequenceNumber()).toBe(before);
  expect((await server.getTransaction(hash)).status).toBe("NOT_FOUND");
  await sandbox.closeLedger();
  expect((await server.getAccount(alice.publicKey())).sequenceNumber()).toBe(String(BigInt(before) + 1n));

  node.faults = { stalledAt: 1003 };
  expect((await server.getHealth()).latestLedger).toBe(1003);
  await sandbox.closeLedger({ seconds: 93 });
  await expect(server.getHealth()).rejects.toMatchObject({
    code: -32603,
    message: expect.stringContaining("latency (2m3s)"),
  });
  node.faults = { retention: 3, networkPassphrase: "Other" };
  expect((await server.getHealth()).oldestLedger).toBe(1008);
  expect((await server.getTransaction(hash)).status).toBe("NOT_FOUND");
  expect((await server.getNetwork()).passphrase).toBe("Other");
});

it("fails in transport for as many requests as it is told, over a socket or without one", async () => {
  const { node } = await testSandbox();
  for (const request of [
    (signal?) => post(node.url, HEALTH, signal),
    (signal?) => node.fetch("", { body: HEALTH, signal }),
  ]) {
    node.failNext({ rateLimit: { retryAfter: 7 } }, { times: 2 });
    node.failNext({ httpError: 502 });
    node.failNext({ down: true });
    for (const _ of [1, 2]) expect((await request()).headers.get("retry-after")).toBe("7");
    expect((await request()).status).toBe(502);
    await expect(request()).rejects.toThrow("fetch failed");
    const impatient = new AbortController();
    node.faults.onRequest = () => {
      setImmediate(() => impatient.abort(new Error("gave up")));
      return { hang: true };
    };
    await expect(request(impatient.signal)).rejects.toThrow("gave up");
    node.faults = {};
    expect((await request()).status).toBe(200);
  }
  expect([node.count("getHealth"), node.count("getEvents"), node.requests.length]).toEqual([12, 0, 12]);
});

it("loses transactions, or only their answers", async () => {
  const { sandbox, alice, payment, send } = await sandboxWithClient();
  const transaction = build(sandbox, alice, [payment()]);
  for (const faults of [{ tryAgainLater: true }, { dropTransactions: true }, { loseAnswer: true }]) {
    sandbox.node.failNext(faults, { method: "sendTransaction" });
  }
  expect((await ask(sandbox.node, "getHealth")).result.status).toBe("healthy");
  expect(await send(transaction)).toBe("TRY_AGAIN_LATER");
  expect(await send(transaction)).toBe("PENDING");
  await sandbox.closeLedger();
  await expect(send(transaction)).rejects.toThrow();
  await sandbox.closeLedger();
  expect(sandbox.transaction(Buffer.from(transaction.hash()).toString("hex")).ledger).toBe(1002);
});

it("serves faulty data on demand", async () => {
  const { sandbox, alice, bob } = await sandboxWithClient();
  await sandbox.pay(alice, bob.publicKey(), 1n);
  await sandbox.invoke(bob, sandbox.deploy(counter), "bump", ["w"]);
  await sandbox.closeLedgers(2);
  const read = async (faults, method) => {
    sandbox.node.failNext(faults);
    return (await ask(sandbox.node, method, { startLedger: 1000 })).result;
  };
  const places = async (faults) => (await read(faults, "getEvents")).events.map((event) => event.transactionIndex);
  expect(await places({})).toEqual([0, 0, 1, 2, 1_048_575]);
  expect(await places({ classicEvents: false })).toEqual([2]);
  expect(await places({ inconsistentPage: true })).toEqual([1_048_575, 2, 1, 0, 0]);
  expect((await read({ classicEvents: false }, "getTransactions")).transactions[0].events).toEqual({
    contractEventsXdr: [[]],
  });
  expect((await read({ inconsistentPage: true }, "getLedgers")).ledgers.map(({ sequence }) => sequence)).toEqual([
    1000, 1002,
  ]);
  const { ledgers } = await read({ undecodable: [1001] }, "getLedgers");
  expect(ledgers.map(({ metadataXdr }) => xdr.LedgerCloseMeta.validateXdr(metadataXdr, "base64"))).toEqual([
    true,
    false,
    true,
  ]);
  expect(await read({ result: { odd: true } }, "getLedgers")).toEqual({ odd: true });
});

it("names a bad option and a port in use", async () => {
  const { url } = await testSandbox();
  await expect(testSandbox({ startTime: Date.now() })).rejects.toThrow("startTime: must be in seconds");
  await expect(testSandbox({ port: Number(new URL(url).port) })).rejects.toMatchObject({ code: "port_unavailable" });
});
