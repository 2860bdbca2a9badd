import { expect, it } from "vitest";
import { z } from "zod";
import { payEach, refusal, testApi, transfers } from "../../../test/support/api.js";
import { eventually, localNetwork } from "../../../test/support/daemon.js";
import { testReceiver } from "../../../test/support/receiver.js";
import { counter, START_TIME, testSandbox } from "../../../test/support/sandbox.js";
import { every } from "../../../test/support/workers.js";
import { SqlBreakerStore } from "../../store/workers/breaker-store.js";

const HIDDEN = "hush-hush-hush";
const LISTED = "GA7QYNF7SOWQ3GLR2BGMZEHXAVIRZA4KVWLTJJFC7MGXUA74P7UJVSGZ";

/** A daemon with one of each resource in its config, run until it has at least two of everything that it lists. */
async function busyDaemon() {
  const sandbox = await testSandbox();
  const key = sandbox.createAccount();
  const receiver = await testReceiver(({ path, json }) =>
    json.type === "monitor.match" ? { status: 400, body: `No such hook: ${path}` } : 200,
  );
  const hook = { type: "webhook", url: `${receiver.url}/${HIDDEN}`, maxAttempts: 1 };
  const rpc = [{ name: "node", url: `${sandbox.url}/?key=${HIDDEN}`, headers: { "x-key": HIDDEN } }];
  const start = sandbox.latest.sequence;
  /** Due twice, 2 and 8 ledgers after `offset`. */
  const worker = (id: string, operator: string, offset: number) => ({
    id,
    network: "local",
    operator,
    targetContractId: sandbox.deploy(counter),
    functionName: "tick",
    trigger: { kind: "time", schedule: { ...every(30).schedule, startAt: (START_TIME + 10) * 1000 } },
    catchUp: "fire-all",
    activeFrom: start + offset + 1,
    activeUntil: start + offset + 10,
    latencyBoundLedgers: 1,
    graceLedgers: 1,
  });
  const config = {
    server: { token: HIDDEN },
    networks: localNetwork(sandbox, { rpc }),
    specs: { shared: { catalog: "raw" } },
    lists: { payers: [LISTED] },
    sinks: { one: hook, two: hook },
    monitors: [{ ...transfers, where: "args.amount < 10", notify: ["one", "two"], maxBacklog: 2 }],
    workers: [
      worker("own", key.publicKey(), 0),
      { ...worker("absent", sandbox.createAccount().publicKey(), 12), role: "verify" },
    ],
    backstops: [{ subscriptionId: "cover", workerId: "absent", tier: "time-insensitive", graceLedgers: 1 }],
  };
  const api = await testApi(sandbox, config, { env: { SIDEREAL_OPERATOR_SECRET: key.secret() } });
  // Each call is sent and lands before the next is due, so that the outcome does not depend on the machine's pace.
  for (const [index, ledger] of [2, 8, 18, 24].entries()) {
    await sandbox.closeLedgers(start + ledger - sandbox.latest.sequence);
    await eventually(() => sandbox.node.count("sendTransaction")).toBeGreaterThan(index);
    await sandbox.closeLedger();
    await eventually(() => api.items("/v1/windows?state=settled")).toHaveLength(index + 1);
  }
  await eventually(async () => (await api.get("/v1/backstops/cover")).body.status.interventions).toBe(2);
  await payEach(sandbox, 1, 2, 3);
  await api.caughtUp();
  await eventually(() => api.items("/v1/dead-letters")).toHaveLength(4);

  for (const from of [start + 1, start + 2]) await api.post("/v1/monitors/transfers/replay", { from, to: from });

  await api.post("/v1/networks/local/pause");
  await sandbox.closeLedgers(3);
  const trip = { workerId: "own", operator: key.publicKey(), reason: "stale", message: "Old", windowId: null };
  for (const ledger of [sandbox.latest.sequence - 1, sandbox.latest.sequence]) {
    expect((await api.post("/v1/networks/local/skip", { to: ledger })).status).toBe(200);
    const breakers = new SqlBreakerStore(api.daemon.context.database);
    await breakers.recordTrip({ ...trip, ledger, occurredAtUnix: START_TIME + ledger * 3_600 }, 5);
  }
  const { paths } = (await api.get("/openapi.json")).body;
  return { sandbox, api, config, paths, secrets: [HIDDEN, key.secret(), "127.0.0.1"] };
}

/** The URL of each route that answers a GET with JSON, and its description. */
function readable(paths, { targetContractId: contractId, operator }) {
  const ids = {
    networks: "local",
    specs: "shared",
    sinks: "one",
    monitors: "transfers",
    workers: "own",
    lists: "payers",
    replays: "1",
  };
  return Object.entries(paths)
    .filter(([path, { get }]) => path !== "/openapi.json" && get?.responses["200"].content["application/json"])
    .map(([path, { get }]) => ({
      url: path
        .replace("{id}", ids[path.split("/")[2]] ?? "cover")
        .replace("{contractId}", contractId)
        .replace("{address}", LISTED)
        .replace("lost-points", `lost-points?network=local&operator=${operator}`),
      ...get,
    }));
}

it("answers every GET as OpenAPI describes it, pages every list, and shows no secret or URL", async () => {
  const { sandbox, api, config, paths, secrets } = await busyDaemon();
  const routes = readable(paths, config.workers[0]);
  for (const { url, responses } of routes) {
    const { status, body } = await api.get(url);
    expect(status, url).toBe(200);
    const described = z.fromJSONSchema(responses["200"].content["application/json"].schema);
    expect(described.safeParse(body).error, url).toBeUndefined();
  }

  // No operator here has enough windows for a score, so the lost points are paged in a test of their own.
  const paged = routes
    .filter(({ parameters }) => parameters?.some(({ name }) => name === "before"))
    .filter(({ url }) => !url.includes("lost-points"));
  expect(paged.map(({ url }) => url.slice(4)).sort((a, b) => a.localeCompare(b))).toEqual(
    "dead-letters deliveries gaps interventions matches notices replays scores submissions suspensions verdicts windows workers workers/own/breaker/history workers/own/timeline".split(
      " ",
    ),
  );
  for (const { url } of paged) {
    // The workers are still finishing, so a list may change between two readings.
    await eventually(async () => {
      const first = (await api.get(`${url}?limit=1`)).body;
      expect(first.next, url).toBeDefined();
      const rest = (await api.get(`${url}?limit=200&before=${encodeURIComponent(first.next)}`)).body;
      expect([first.items.length, rest.items.length > 0, rest.next], url).toEqual([1, true, undefined]);
      expect([...first.items, ...rest.items], url).toEqual(await api.items(`${url}?limit=200`));
      return true;
    }).toBe(true);
  }

  const { url, headers } = config.networks.local.rpc[0];
  sandbox.node.faults.error = { code: -32603, message: `Refused ${url} with ${headers["x-key"]}` };
  await eventually(async () => (await api.get("/ready")).body.problems).toContainEqual(
    expect.stringContaining("Refused"),
  );
  for (const path of [...routes.map((route) => route.url), "/metrics", "/openapi.json"]) {
    if (path.includes("/contracts/")) continue;
    const { text } = await api.get(path);
    for (const secret of secrets) expect(text, path).not.toContain(secret);
  }
  expect((await api.get("/metrics")).text).toMatch(
    /^sidereal_rpc_errors_total{network="local",endpoint="node",.* [1-9]/m,
  );
});

it("keeps the config's resources read-only, and has the metrics that the manual lists", async () => {
  const { sandbox, api, config } = await busyDaemon();
  for (const kind of ["specs", "sinks", "monitors", "workers", "backstops"]) {
    const [item] = await api.items(`/v1/${kind}`);
    const url = `/v1/${kind}/${item.id ?? item.subscriptionId}`;
    expect(item.readOnly, kind).toBe(true);
    expect(await refusal(api.put(url, item)), kind).toEqual([409, "read_only"]);
    expect(await refusal(api.delete(url)), kind).toEqual([409, "read_only"]);
    expect(await refusal(api.post(`/v1/${kind}`, item)), kind).toEqual([409, "already_exists"]);
  }

  api.daemon.context.events.emit("problem", "local", { kind: "undecodable", id: "1", reason: "Cut short" });
  const metrics = async () => (await api.get("/metrics")).text;
  const tip = sandbox.latest.sequence;
  await eventually(metrics).toContain(`sidereal_tip_ledger{network="local"} ${tip}\n`);
  const text = await metrics();
  const samples = Object.fromEntries(
    [...text.matchAll(/^sidereal_(\S+) (\S+)$/gm)].map(([, name, value]) => [name, +value]),
  );
  expect(samples).toMatchObject({
    'cursor_ledger{network="local"}': tip - 1,
    'lag_ledgers{network="local"}': 1,
    'source_state{network="local",state="paused"}': 1,
    'gaps_total{network="local"}': 2,
    'undecodable_total{network="local"}': 1,
    'matches_total{monitor="transfers"}': 3,
    'outbox_depth{sink="one",state="dead"}': 2,
    'deliveries_total{sink="two",outcome="dead"}': 2,
    'suspensions{monitor="transfers"}': 2,
    'breaker_open{worker="own"}': 0,
  });
  const counted = [
    'rpc_calls_total{network="local",endpoint="node",method="getHealth"}',
    'rpc_duration_seconds_count{network="local",endpoint="node"}',
    'submissions_total{worker="own",outcome="submitted"}',
    'fees_stroops_total{worker="own"}',
    `balance_stroops{network="local",account="${config.workers[0].operator}"}`,
    'verdicts_total{worker="absent",status="missed"}',
    'backstop_windows_watched_total{backstop="cover"}',
    'backstop_interventions_total{backstop="cover",outcome="submitted"}',
  ];
  for (const name of counted) expect(samples[name], name).toBeGreaterThan(0);
});
