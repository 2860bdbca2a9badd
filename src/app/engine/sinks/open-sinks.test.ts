import { expect, test } from "vitest";
import { testReceiver } from "../../../../test/support/receiver.js";
import { testOutbox } from "../../../../test/support/sinks.js";

test("a monitor's template words its alerts in chat and in a body, be it this daemon's or a peer's", async () => {
  const { url, requests } = await testReceiver();
  const sinks = {
    chat: { type: "slack", url, template: "sink's" },
    hook: { type: "webhook", url, body: ["{{text}}"] },
  };
  const { routes, append, work } = await testOutbox(sinks);
  const monitors = [{ id: "own", template: "own {{name}}" }, { id: "plain" }];
  await routes.apply({ sinks, monitors }, () => false);
  routes.setPeerMonitors([
    { id: "peer", template: "peer {{name}}" },
    { id: "plain", template: "the peer's is not in force here" },
  ]);
  for (const [sink, monitor] of [
    ["chat", "own"],
    ["chat", "peer"],
    ["chat", "plain"],
    ["hook", "own"],
  ]) {
    await append(sink, [7], monitor);
    await work();
  }
  expect(requests.map(({ json }) => json.text ?? json[0])).toEqual([
    "own transfer",
    "peer transfer",
    "sink's",
    "own transfer",
  ]);
});
