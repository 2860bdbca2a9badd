import { expect, test } from "vitest";
import { listenersFor } from "./sink-listeners.js";

const named = (names) => Object.fromEntries(names.map((name) => [name, {}]));
const owners = (lists) => lists.map((notify) => ({ notify }));

/** Who hears that `bad` fails. */
function listeners({ notify = [], file = [], monitors = [], workers = [], backstops = [], failing = [] }) {
  const config = { networks: { mainnet: { notify } }, sinks: named(file) };
  const resources = { monitors: owners(monitors), workers: owners(workers), backstops: owners(backstops) };
  const { sinks, mayKnowReason } = listenersFor("bad", { config, resources }, (sink) => failing.includes(sink));
  return [sinks, mayKnowReason];
}

test("the networks' sinks hear, and no others", () => {
  expect(listeners({ notify: ["ops", "bad"], file: ["ops", "bad", "ledger"] })).toEqual([["ops"], true]);
});

test("without those, the config file's own sinks hear, but no worker's, subscriber's or API's", () => {
  const uses = { monitors: [["bad", "api"]], workers: [["payer"]], backstops: [["subscriber"]] };
  expect(listeners({ file: ["bad", "ledger", "payer", "subscriber"], ...uses })).toEqual([["ledger"], true]);
});

test("a listener that is failing itself is not the only one to hear", () => {
  expect(listeners({ notify: ["ops"], file: ["ops", "log"], failing: ["ops"] })).toEqual([["ops", "log"], true]);
});

test("at last a worker's sinks hear, and those named beside the failing one, but not the reason", () => {
  const uses = { monitors: [["bad", "api"], ["stranger"]], workers: [["payer"]], backstops: [["subscriber"]] };
  expect(listeners({ file: ["payer", "subscriber"], ...uses })).toEqual([["payer", "api"], false]);
});
