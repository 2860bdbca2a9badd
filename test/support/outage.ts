import { xdr } from "@stellar/stellar-sdk";
import { expect } from "vitest";
import { emitter } from "../../src/sandbox/index.js";
import { eventually, localNetwork } from "./daemon.js";
import { testReceiver } from "./receiver.js";
import { counter, testSandbox } from "./sandbox.js";

/** A monitor and a worker that both answer every ping, so that a test can count what an outage cost. */
export async function pingStage(store: string) {
  const sandbox = await testSandbox();
  const receiver = await testReceiver();
  const operator = sandbox.createAccount();
  const [source, target] = [sandbox.deploy(emitter), sandbox.deploy(counter)];
  const config = {
    store,
    leaseMs: 1_000,
    server: { port: 0 },
    networks: localNetwork(sandbox),
    sinks: { hook: { type: "webhook", url: receiver.url } },
    monitors: [{ id: "pings", network: "local", select: { events: ["ping"], addresses: [source] }, notify: ["hook"] }],
    workers: [
      {
        id: "echo",
        network: "local",
        operator: operator.publicKey(),
        targetContractId: target,
        functionName: "bump",
        args: [{ expr: "windowId" }],
        trigger: { kind: "event", contractId: source, eventTopic: "ping" },
        catchUp: "fire-all",
      },
    ],
  };
  let pings = 0;
  const alerted = () => new Set(receiver.accepted().map(({ headers }) => headers["webhook-id"])).size;
  return {
    sandbox,
    config,
    env: { SIDEREAL_OPERATOR_SECRET: operator.secret() },
    alerted,
    sent: () => sandbox.node.count("sendTransaction"),
    ping: async () =>
      sandbox.confirm(await sandbox.emit(source, [xdr.ScVal.scvSymbol("ping")], xdr.ScVal.scvU32(++pings))),
    /** Closes ledgers until every ping so far has had its one alert and its one call. */
    allAnswered: async () => {
      const calls = () => sandbox.closeLedger().then(() => sandbox.view(target, "total"));
      await expect.poll(calls, { timeout: 45_000, interval: 150 }).toBe(pings);
      await eventually(alerted).toBe(pings);
    },
  };
}

export async function readiness(url: string) {
  const response = await fetch(`${url}/ready`);
  await response.arrayBuffer();
  return response.status;
}
