import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { Operation } from "@stellar/stellar-sdk";
import { onTestFinished } from "vitest";
import { parse, stringify } from "yaml";
import { RpcHistory } from "../../src/chain/feed/rpc-history.js";
import { SorobanRpcClient } from "../../src/chain/rpc/client.js";
import { openDatabase } from "../../src/store/database/database.js";
import { WorkerHistory } from "../../src/store/workers/record/worker-history.js";
import { readAnchor } from "../../src/verify/anchors/anchor.js";
import { testApi } from "./api.js";
import { runHere } from "./cli.js";
import { eventually, localNetwork } from "./daemon.js";
import { storeLocation } from "./database.js";
import { counter, START_TIME, testSandbox } from "./sandbox.js";
import { tempDir } from "./temp-dir.js";

export const HOUR = 3_600;
export const DAY = 24 * HOUR;

export const dailyAt = (hour: number) => ({
  kind: "time",
  schedule: { kind: "cron", expression: `0 ${hour} * * *`, timezone: "UTC" },
});

export const records = (stdout: string) => stdout.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));

/** A server whose answer the test sets. It counts its requests. */
export async function testSite(text = "") {
  const site = { url: "", text, status: 200, headers: {}, requests: 0 };
  const server = createServer((_request, response) => {
    site.requests++;
    response.writeHead(site.status, site.headers).end(site.text);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  site.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/manifest.yaml`;
  return site;
}

/** A sandbox at noon with an operator and, on the scripted host, a `counter`. Its ledgers close only once every daemon has acted. */
export async function anchoredScene(sandboxOptions = {}) {
  const sb = await testSandbox({ startTime: START_TIME + 12 * HOUR, ...sandboxOptions });
  const key = sb.createAccount();
  const operator = key.publicKey();
  const contractId = "host" in sandboxOptions ? "" : sb.deploy(counter);
  await sb.closeLedger();
  const client = new SorobanRpcClient({ url: sb.url });
  const folder = tempDir();
  const running = new Set<any>();

  const job = (changes = {}) => ({
    ...{ id: "job", network: "local", operator, targetContractId: contractId, functionName: "tick" },
    ...{ trigger: dailyAt(0), catchUp: "fire-all", latencyBoundLedgers: 2, graceLedgers: 1 },
    ...changes,
  });

  const isQuiet = ({ network: { workers } }) => {
    const { sequence } = sb.latest;
    const { runner, verifier, anchors } = workers;
    const isSending = workers.channels
      ?.accounts()
      .concat(workers.submitter.operator)
      .some((account) => sb["chain"].queue.holds(account));
    const isIdle = runner.hasServed(sequence) && !runner.status().inFlight && anchors.keeper?.doneThrough === sequence;
    return verifier.status().through === sequence && (!anchors.keeper || isIdle || isSending);
  };
  const quiet = async () => {
    for (const { network } of running) await network.context.tip.current();
    for (let calm = 0, waited = 0; calm < 2 && waited < 1_000; waited++) {
      calm = [...running].every(isQuiet) ? calm + 1 : 0;
      await delay(2);
    }
  };
  const advance = async (ledgers = 1, options = {}) => {
    await quiet();
    for (let closed = 0; closed < ledgers; closed++) {
      await sb.closeLedger(closed === 0 ? options : {});
      await quiet();
    }
  };
  /** Jumps to the next time at which the clock shows this hour, and closes some ledgers from there. */
  const advanceTo = (hour: number, ledgers = 1) =>
    advance(ledgers, { seconds: ((((hour * HOUR - sb.latest.closeTime - 1) % DAY) + DAY) % DAY) + 1 });

  let files = 0;
  const file = (content: unknown) => {
    const path = join(folder, `file-${++files}.yaml`);
    writeFileSync(path, typeof content === "string" ? content : stringify(content, { aliasDuplicateObjects: false }));
    return path;
  };

  /** A daemon with a key, by default the operator's. `cli` runs a command on its config. */
  const start = async (input: any = {}, { signer = key, settings = {} }: any = {}) => {
    const store = input.store ?? (await storeLocation());
    const networks = localNetwork(sb, { anchor: undefined, ...settings });
    const env = signer ? { SIDEREAL_OPERATOR_SECRET: signer.secret() } : {};
    const engine = await testApi(sb, { networks, ...input, store }, { env });
    const entry = { network: engine.network };
    running.add(entry);
    let { workers = [] } = input;
    const cli = (...args: string[]) => runHere([...args, "--config", file({ store, networks, workers })]);
    return {
      ...engine,
      store,
      cli,
      stop: () => (running.delete(entry), engine.stop()),
      edit: (...next) => engine.reload({ ...engine.config, workers: (workers = next) }),
      manifest: async (...ids: string[]) => parse((await cli("manifest", ...ids)).stdout),
      notices: async (type: string) => {
        const messages = engine.daemon.context.database.tables<any>().selectFrom("messages");
        return (await messages.select("body").where("type", "=", type).execute()).map(
          ({ body }) => JSON.parse(body).data,
        );
      },
      statuses: async () => (await engine.items("/v1/verdicts")).map(({ status }) => status).reverse(),
      scorecard: async () => (await engine.items(`/v1/scores?operator=${operator}`))[0],
    };
  };

  /** Runs `verify` or `score` on a manifest, by default against the node. */
  const check = async (command: string, manifest: unknown, ...flags: string[]) => {
    const source = flags.some((flag) => flag.startsWith("/")) ? [] : ["--rpc", sb.url];
    const least = command === "score" ? ["--min-samples", "1"] : [];
    const result = await runHere([command, "--manifest", file(manifest), ...source, ...least, ...flags]);
    return { ...result, records: records(result.stdout) };
  };
  const windowsIn = async (store: string) => {
    const database = await openDatabase(store);
    return (
      await new WorkerHistory(database).windows({ limit: 1_000 }).finally(() => database.close())
    ).items.reverse();
  };

  return {
    ...{
      sb,
      key,
      operator,
      contractId,
      client,
      job,
      quiet,
      advance,
      advanceTo,
      file,
      start,
      check,
      windowsIn,
      eventually,
    },
    history: new RpcHistory(client),
    calls: async () => Number(await sb.view(contractId, "total", [])),
    anchor: async (account = operator) => (await readAnchor(client, account)).anchor,
    /** Writes the data entry behind any daemon's back. Null deletes it. */
    writeAnchor: async (hash: string | null, signer = key) => {
      const value = hash === null ? null : Buffer.from(hash, "hex");
      const { ledger, hash: transaction } = await sb.confirm(
        await sb.send(signer, [Operation.manageData({ name: "sidereal", value })]),
      );
      return { hash, ledger, transaction };
    },
  };
}
