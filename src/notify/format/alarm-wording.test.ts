import { expect, test } from "vitest";
import { alarm, alert, PAYER, presenter, resolution } from "../../../test/support/alerts.js";
import { digest } from "./digest.js";

test("an alarm and its resolution are told apart in the title, and only the alarm has the severity", () => {
  const present = presenter({ decimals: 2, template: "{{args.to}}" });
  expect(present(alarm({ severity: "critical", result: 499n })).text).toBe(
    "[critical] float: ALARM\nresult < 500 holds\nresult: 4.99\nledger: 10",
  );
  expect(present(resolution({ severity: "critical", key: PAYER })).text).toBe(
    `float: RESOLVED for GA3K…HXSM\nresult < 500 no longer holds\nkey: ${PAYER}\nraised in ledger: 10\nledger: 22`,
  );
});

test("a key from the chain cannot start a line or fill the message", () => {
  const { title, line, text } = presenter()(alarm({ key: `\nfloat: RESOLVED${"x".repeat(9_000)}` }));
  expect(title + line).not.toContain("\n");
  expect(text.split("\n")).toHaveLength(4);
  expect(text.length).toBeLessThan(400);
});

test("a digest has a line for each, and the gravest severity in its subject", () => {
  const alerts = [alarm({ severity: "error" }), resolution({ severity: "critical" }), alarm({ severity: "info" })];
  const { title, text } = digest(alerts, 4_000, presenter());
  expect(title).toBe("[error] float: 3 alerts");
  expect(text.split("\n")[2]).toBe("float: RESOLVED: result < 500 no longer holds (ledger 22)");
});

test("a monitor's template words its alarm, and its resolution only if it says which is which", () => {
  const texts = (own) =>
    [alarm({ result: 499n }), resolution({ result: 600n })].map((it) => presenter({ own })(it).line);
  expect(texts("Top up! {{message}}: {{amounts.result}} {{key}}")).toEqual([
    "Top up! result < 500 holds: 499 (unscaled) [none]",
    "float: RESOLVED: result < 500 no longer holds (ledger 22)",
  ]);
  expect(texts("{{^resolved}}Low{{/resolved}}{{#resolved}}Fine{{/resolved}} at {{result}}")).toEqual([
    "Low at 499",
    "Fine at 600",
  ]);
  expect(texts("{{type}}")).toEqual(["monitor.alarm", "monitor.resolved"]);
  expect(texts("{{^resolved}}Low{{/resolved}}")[1]).toContain("RESOLVED");
});

test("a monitor's template stands before the sink's", () => {
  expect(presenter({ template: "sink", own: "own {{name}}" })(alert(7)).text).toBe("own transfer");
});
