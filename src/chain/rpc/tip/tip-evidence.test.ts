import { describe, expect, test } from "vitest";
import { virtualClock } from "../../../../test/support/virtual-clock.js";
import { SorobanRpcClient } from "../client.js";

const NOW = 1_800_000_000;
const chain = (passphrase, tip, closeTime = NOW) => ({ passphrase, tip, closeTime });
const refusal = (code, message) => ({ error: { code, message } });

function answer({ passphrase, tip, closeTime }, { method, params }) {
  const oldest = Math.max(1, tip - 500);
  const range = { latestLedger: tip, latestLedgerCloseTime: closeTime, oldestLedger: oldest, oldestLedgerCloseTime: 1 };
  if (method === "getNetwork") return { result: { passphrase, protocolVersion: 26 } };
  if (method === "getHealth") return { result: { status: "healthy", ...range } };
  if (method === "getTransaction") return { result: { status: "NOT_FOUND", ...range } };
  if (params.startLedger < oldest)
    return refusal(-32600, `startLedger must be within the ledger range: ${oldest} - ${tip}`);
  return { result: { ...range, events: [], cursor: `${"0".repeat(19)}-4294967295` } };
}

/** Each endpoint is a function that says which chain answers a request, or gives the answer itself. */
function clientOf(nodes, options = {}) {
  const clock = virtualClock();
  const asked = [];
  const fetch = async (url, init) => {
    const request = JSON.parse(init.body);
    const given = nodes[new URL(url).hostname.split(".")[0]](request, asked.push(request.method) - 1);
    return Response.json({ jsonrpc: "2.0", id: 1, ...("tip" in given ? answer(given, request) : given) });
  };
  const endpoints = Object.keys(nodes).map((name) => ({ name, url: `https://${name}.invalid/` }));
  const client = new SorobanRpcClient({ endpoints, clock, fetch, networkPassphrase: "Ours", ...options });
  const tip = async () => (await client.latest()).sequence;
  return { client, clock, asked, tip, states: () => client.endpoints().map(({ state }) => state) };
}

const down = () => {
  throw new TypeError("fetch failed", { cause: { code: "ECONNREFUSED" } });
};

describe("one answer from another chain", () => {
  const strangers = {
    "far above": chain("Theirs", 63_000_000),
    "a little above": chain("Theirs", 5_030),
    "far below": chain("Theirs", 40),
    "a year ahead": chain("Theirs", 5_001, NOW + 31_536_000),
  };
  const cases = Object.keys(strangers).flatMap((name) => [1, 2, 3, 4, 5].map((position) => [name, position]));

  test.each(cases)("%s, as request %i, is in no tip and no range", async (name, position) => {
    for (const ask of [(client) => client.latest(), async (client) => (await client.bounds()).latest]) {
      const ours = chain("Ours", 5_000);
      const { client } = clientOf({ a: (_request, index) => (index === position ? strangers[name] : ours) });
      for (let round = 0; round < 6; round++) expect(await ask(client)).toEqual({ sequence: 5_000, closeTime: NOW });
    }
  });

  test.each([1_060, 63_000_000])("at %i gives no page, and makes no transaction too late to land", async (at) => {
    const ours = chain("Ours", 1_006);
    let next = ours;
    const node = () => {
      const answering = next;
      next = ours;
      return answering;
    };
    const { client, tip } = clientOf({ a: node });
    await tip();
    next = chain("Theirs", at);
    expect(await client.getEvents({ startLedger: 1_000 })).toMatchObject({ latestLedger: 1_006 });
    next = chain("Theirs", at);
    expect(await client.getTransaction("a".repeat(64))).toMatchObject({ latestLedger: 1_006 });
  });
});

test.each([2, 3, 4])("a balancer that sends one request in %i to another network never moves the tip", async (n) => {
  let mixed = false;
  const node = (_request, index) => (mixed && index % n === 0 ? chain("Theirs", 63_000_000) : chain("Ours", 1_006));
  const { tip } = clientOf({ a: node });
  await tip();
  mixed = true;
  const tips = new Set();
  for (let round = 0; round < 30; round++) tips.add(await tip().catch(() => 1_006));
  expect(tips).toEqual(new Set([1_006]));
});

test("the next ledger costs one request, and a day's worth is believed after three more", async () => {
  let ours = chain("Ours", 5_000);
  const { tip, asked } = clientOf({ a: () => ours });
  await tip();
  asked.length = 0;
  ours = chain("Ours", 5_001, NOW + 5);
  expect([await tip(), asked.splice(0)]).toEqual([5_001, ["getHealth"]]);
  ours = chain("Ours", 22_281, NOW + 86_405);
  expect([await tip(), asked]).toEqual([22_281, ["getHealth", "getNetwork", "getTransaction"]]);
});

describe("an endpoint", () => {
  test("that refuses the tip poll as invalid is passed over", async () => {
    const a = ({ method }) => (method === "getHealth" ? refusal(-32602, "invalid parameters") : chain("Ours", 1_006));
    const { tip, states } = clientOf({ a, spare: () => chain("Ours", 1_006) });
    expect([await tip(), states()]).toEqual([1_006, ["failing", "healthy"]]);
  });

  test("that refuses a sound request is passed over, and one that all refuse is the caller's mistake", async () => {
    const refusing = ({ method }) => (method === "getEvents" ? refusal(-32602, "bad") : chain("Ours", 1_006));
    const nodes = { a: refusing, spare: () => chain("Ours", 1_006) };
    const { client, states } = clientOf(nodes);
    expect(await client.getEvents({ startLedger: 1_000 })).toMatchObject({ events: [] });
    expect(states()).toEqual(["failing", "healthy"]);
    nodes.spare = refusing;
    await expect(client.getEvents({ startLedger: 1_000 })).rejects.toMatchObject({ code: "rpc_refused" });
    nodes.spare = down;
    await expect(client.getEvents({ startLedger: 1_000 })).rejects.toMatchObject({ retryable: true });
  });

  test.each([1_010, 1_060])("that turns into another network at %i with no failure is found out", async (at) => {
    const nodes = { a: () => chain("Ours", 1_006) };
    const { tip } = clientOf(nodes);
    await tip();
    nodes.a = () => chain("Theirs", at);
    for (let round = 0; round < 2; round++) await expect(tip()).rejects.toThrow('serves "Theirs"');
  });

  test("whose getHealth repeats an old answer is asked another way after 30 s", async () => {
    let ours = chain("Ours", 1_006);
    const cached = ours;
    const { tip, clock } = clientOf({ a: ({ method }) => (method === "getHealth" ? cached : ours) });
    await tip();
    await clock.sleep(30_000);
    ours = chain("Ours", 1_012, NOW + 30);
    expect(await tip()).toBe(1_012);
  });

  test.each([1_007, 63_000_000, 40])("that returns on another network, at %i, is shut out until mended", async (at) => {
    let node = () => chain("Ours", 1_006);
    const { client, clock, tip, states } = clientOf({ a: () => node() });
    await tip();
    node = down;
    await expect(tip()).rejects.toMatchObject({ code: "rpc_unavailable" });
    node = () => chain("Theirs", at);
    await expect(tip()).rejects.toMatchObject({ retryable: true, message: 'The endpoint "a" serves "Theirs"' });
    await expect(client.getEvents({ startLedger: 1_000 })).rejects.toMatchObject({ retryable: true });
    expect(states()).toEqual(["wrong-network"]);
    node = () => chain("Ours", 1_008);
    await clock.sleep(5_000);
    expect([await tip(), states()]).toEqual([1_008, ["healthy"]]);
  });

  test("that is first reached on another network leaves the work to the spare", async () => {
    const nodes = { a: down, spare: down };
    const { tip } = clientOf(nodes);
    await expect(tip()).rejects.toMatchObject({ code: "rpc_unavailable" });
    Object.assign(nodes, { a: () => chain("Theirs", 63_000_000), spare: () => chain("Ours", 1_006) });
    expect(await tip()).toBe(1_006);
  });

  test("that was refused for its network is asked again", async () => {
    const nodes = { a: () => chain("Theirs", 63_000_000) };
    const { tip } = clientOf(nodes);
    await expect(tip()).rejects.toMatchObject({ code: "wrong_network" });
    nodes.a = () => chain("Ours", 1_006);
    expect(await tip()).toBe(1_006);
  });
});
