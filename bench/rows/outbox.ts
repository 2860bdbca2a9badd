import assert from "node:assert/strict";
import { signedWebhook, startDaemon } from "../support/daemon.js";
import { receive, until } from "../support/loopback.js";
import { startMainnetNode } from "../support/mainnet-node.js";
import { FIRST } from "../support/mainnet-store.js";
import { reference } from "../support/reference.js";
import { type Row, short, whole } from "../support/row.js";
import { isPayment } from "../support/selections.js";

const MONITORS = 50;
const LEDGERS = 10;

export async function* measure(): AsyncGenerator<Row> {
  const payments = (await reference()).occurrences
    .filter(isPayment)
    .filter(({ block }) => block.number < FIRST + LEDGERS);
  const total = payments.length * MONITORS;
  const bodies: string[] = [];
  const [node, receiver] = await Promise.all([startMainnetNode(), receive((body) => bodies.push(body))]);
  const monitors = Array.from({ length: MONITORS }, (_, index) => ({
    id: `monitor-${index}`,
    network: "mainnet",
    select: { operations: ["Payment"] },
    notify: ["hook"],
  }));
  const daemon = await startDaemon({ networks: node.networks, sinks: { hook: signedWebhook(receiver.url) }, monitors });
  const before = await daemon.usageSoFar();
  const startedAt = performance.now();
  node.closeLedgers(LEDGERS);
  await until("every delivery", () => bodies.length >= total);
  const rate = total / ((performance.now() - startedAt) / 1000);
  const cpuSeconds = (await daemon.usageSoFar()).cpuSeconds - before.cpuSeconds;
  await daemon.stop();
  for (const server of [node, receiver]) server.stop();

  const received = bodies.map((body) => JSON.parse(body).data);
  for (const { id } of monitors) {
    const own = received.filter(({ monitor }) => monitor === id).map(({ occurrence }) => occurrence);
    assert.deepEqual(own, payments);
  }
  yield {
    work: `Outbox to a local signed webhook, SQLite, ${MONITORS} monitors (${whole(total)} deliveries, in order)`,
    figure: `${short(rate)} deliveries/s, with fetching, decoding and queueing them; ${whole((cpuSeconds / total) * 1e6)} µs of the daemon's CPU each`,
    target: { text: "5,000 deliveries/s", met: rate >= 5_000 },
  };
}
