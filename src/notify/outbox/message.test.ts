import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { transfer } from "../../../test/support/alerts.js";
import { matchMessages } from "./message.js";

test.each([
  ["big", undefined],
  ['a "quoted" é', "critical"],
])("the monitor %s gets the body and the id that it would get alone", (monitor, severity) => {
  const occurrence = transfer(7, { args: { memo: '"}}\n\u{1F600}', amount: 5n } });
  const messageFor = matchMessages("mainnet", occurrence);
  messageFor("another", "info");
  const data = { monitor, severity, occurrence: { ...occurrence, args: { ...occurrence.args, amount: "5" } } };
  const identity = JSON.stringify(["mainnet", monitor, occurrence.id, occurrence.tx.hash]);
  expect(messageFor(monitor, severity)).toEqual({
    id: `msg_${createHash("sha256").update(identity).digest("hex").slice(0, 32)}`,
    stream: monitor,
    type: "monitor.match",
    network: "mainnet",
    body: JSON.stringify({ type: "monitor.match", timestamp: "2026-06-19T00:20:52.000Z", data }),
  });
});
