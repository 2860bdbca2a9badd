import { inspect } from "node:util";
import { Networks, xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { testApi } from "../../../../test/support/api.js";
import { eventually, localNetwork } from "../../../../test/support/daemon.js";
import { counter, testSandbox } from "../../../../test/support/sandbox.js";
import { virtualClock } from "../../../../test/support/virtual-clock.js";
import { Transport } from "./transport.js";

const KEY = "k3yOfThe9rovider77";
const URL_WITH_KEY = `https://a.invalid/v1/${KEY}`;

function answering(method, result, endpoint = {}) {
  const options = { clock: virtualClock(), fetch: async () => Response.json({ result }), maxAnswerBytes: 1e6 };
  return new Transport({ name: "a", url: URL_WITH_KEY, ...endpoint }, options).send({ method });
}

const errorOf = async (error, endpoint?) =>
  (await answering("simulateTransaction", { latestLedger: 5, error }, endpoint)).error;

test.each([
  ["its path", KEY, {}],
  ["its query", "a+b/c9d8e7", { url: "https://a.invalid?token=a%2Bb%2Fc9d8e7" }],
  ["its login", "swordfish", { url: "https://me:swordfish@a.invalid" }],
  ["its host's name", KEY, { url: `https://${KEY}.a.invalid` }],
  ["a header", KEY, { url: "https://a.invalid", headers: { authorization: `Bearer ${KEY}` } }],
])("a simulation's error does not show the key that the endpoint has in %s", async (_, key, endpoint) => {
  expect(await errorOf(`HostError: Error(Contract, #3)\nlog: for ${key}.`, endpoint)).toBe(
    "HostError: Error(Contract, #3)\nlog: for ….",
  );
});

const RANGE = { latestLedger: 5, latestLedgerCloseTime: 5, oldestLedger: 1, oldestLedgerCloseTime: 1 };
const ID = "0000000021474840576-0000000000";
const EVENT = { type: "contract", id: ID, ledger: 5, ledgerClosedAt: "2026-01-01T00:00:00Z", txHash: "ab".repeat(32) };

test("an event does not show the key in place of its contract", async () => {
  const events = [{ ...EVENT, contractId: KEY, value: "AAAAAQ==" }];
  expect(await answering("getEvents", { ...RANGE, events, cursor: ID })).toMatchObject({
    events: [{ contractId: "…" }],
  });
});

test.each([
  ["getNetwork", { passphrase: `No such key: ${KEY}`, protocolVersion: 26, friendbotUrl: URL_WITH_KEY }],
  ["getLatestLedger", { id: `x${KEY}x`, sequence: 5, protocolVersion: 26 }],
  ["getHealth", { status: `${KEY} is unwell`, latestLedger: 5, oldestLedger: 1 }],
  ["sendTransaction", { status: KEY, hash: "ab".repeat(32), latestLedger: 5, latestLedgerCloseTime: 5 }],
  ["getLedgers", { ...RANGE, cursor: KEY }],
])("an answer to %s does not show the key", async (method, result) => {
  expect(inspect(await answering(method, result).catch((error) => error))).not.toContain(KEY);
});

test.each([
  ["simulateTransaction", "events", {}],
  ["sendTransaction", "diagnosticEventsXdr", { status: "ERROR", hash: "ab".repeat(32), latestLedgerCloseTime: 5 }],
])("the diagnostics of %s lose the key and are still XDR", async (method, member, rest) => {
  const saying = (text) => xdr.ScVal.scvVec([xdr.ScVal.scvString(text), xdr.ScVal.scvU32(7)]).toXdr("base64");
  const answer = await answering(method, { latestLedger: 5, ...rest, [member]: [saying(`é ${KEY}!`), saying("fine")] });
  expect(answer[member]).toEqual([saying("é ******************!"), saying("fine")]);
});

test("words and numbers that the URL shares with an honest answer stay", async () => {
  const endpoint = { url: `https://stellar/stellar_soroban/public/auth/contract/full/host/4000/${KEY}` };
  const network = { passphrase: Networks.PUBLIC, protocolVersion: 26, friendbotUrl: "https://stellar/friendbot" };
  expect(await answering("getNetwork", network, endpoint)).toEqual(network);
  const errors = ["HostError: Error(Contract, #4000)", "HostError: Error(Auth, InvalidAction)", "preflight queue full"];
  for (const error of errors) expect(await errorOf(error, endpoint)).toBe(error);
});

test("a ledger's XDR is left as it came, even where its base64 spells the key", async () => {
  const entries = [{ key: "AAAA", xdr: `AAA${KEY}AAA`, lastModifiedLedgerSeq: 4 }];
  expect(await answering("getLedgerEntries", { entries, latestLedger: 5 })).toEqual({ entries, latestLedger: 5 });
});

test("a key that a node echoes to a worker reaches neither its window, a notice nor the log", async () => {
  const sandbox = await testSandbox();
  const operator = sandbox.createAccount();
  const targetContractId = sandbox.deploy(counter);
  const trigger = { kind: "time", schedule: { kind: "interval", everyMs: 60_000, timezone: "UTC" } };
  const call = { targetContractId, functionName: "bump", args: ["a"], catchUp: "fire-once" };
  const workers = [{ id: "w", network: "local", operator: operator.publicKey(), ...call, trigger }];
  const networks = localNetwork(sandbox, { rpc: [{ name: "node", url: sandbox.url, headers: { "x-key": KEY } }] });
  const logged = [];
  const log = (...line) => logged.push(line);
  const logger = { debug: log, info: log, warn: log, error: log, child: () => logger };
  const api = await testApi(
    sandbox,
    { networks, workers },
    { env: { SIDEREAL_OPERATOR_SECRET: operator.secret() }, logger },
  );
  const error = `HostError: Error(WasmVm, InvalidAction) for ${KEY}`;
  sandbox.node.faults.onRequest = ({ method }) =>
    method === "simulateTransaction" ? { result: { latestLedger: sandbox.latest.sequence, error } } : {};
  await sandbox.closeLedgers(14);
  await eventually(async () => (await api.get("/v1/windows")).text).toContain("InvalidAction) for …");
  expect(inspect([await api.items("/v1/notices"), logged], { depth: null })).not.toContain(KEY);
});
