import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, it } from "vitest";
import { account } from "../../test/support/ledgers.js";
import { LiveVerifier } from "./live-verifier.js";
import { computeVerdict } from "./verdict.js";

const [alice, bob, carol] = ["alice", "bob", "carol"].map(account);
const USD = `USD:${account("issuer")}`;
const window = { startLedger: 100, endLedger: 200 };

const event = (ledger, kind, amount, fields = {}) => ({
  ...{ ledger, kind, amount, closeTime: ledger * 5, txHash: `tx${ledger}` },
  ...{ subject: alice, counterparty: null, asset: "native", authorized: null, ...fields },
});

const events = [
  event(99, "fee", 1n),
  event(100, "fee", 100n),
  event(110, "payment_received", 2n ** 70n, { counterparty: bob }),
  event(120, "payment_sent", 900n, { counterparty: bob }),
  event(130, "payment_sent", 5n, { counterparty: carol, asset: USD }),
  event(140, "payment_self", 1000n),
  event(145, "payment_self", 3n, { asset: USD, spent: { asset: "native", amount: 24n } }),
  event(150, "mint", 50n, { asset: USD }),
  event(160, "burn", 7n, { asset: USD }),
  event(170, "clawback", 11n, { asset: USD }),
  event(199, "set_authorized", 0n, { asset: USD, authorized: false }),
  event(150, "fee", 1n, { subject: bob }),
  event(200, "fee", 1n),
];

it("totals one subject's events in the window, and hashes canonical JSON", () => {
  const canonical =
    '{"metrics":{"counts":{"burn":1,"clawback":1,"fee":1,"mint":1,"payment_received":1,"payment_self":2,' +
    '"payment_sent":2,"set_authorized":1},"distinctCounterparties":2,"eventCount":10,"firstLedger":100,' +
    '"lastLedger":199,"setAuthorizedFalse":1,"setAuthorizedTrue":0,' +
    `"volumeByAsset":{"${USD}":"30","native":"${2n ** 70n - 1024n}"}},` +
    `"subject":"${alice}","window":{"endLedger":200,"startLedger":100}}`;
  expect(computeVerdict(alice, window, events)).toEqual({
    ...JSON.parse(canonical),
    fingerprint: createHash("sha256").update(canonical).digest("hex"),
    source: "backfill",
  });
});

it("has a fingerprint that depends on neither the source nor the order of events", () => {
  const { fingerprint } = computeVerdict(alice, window, events);
  const reordered = fc.shuffledSubarray(events, { minLength: events.length });
  const holds = (shuffled) => computeVerdict(alice, window, shuffled, { source: "live" }).fingerprint === fingerprint;
  fc.assert(fc.property(reordered, holds), { seed: 1 });
});

it("gives an idle subject a verdict of nothing", () => {
  expect(computeVerdict(carol, window, events).metrics).toMatchObject({
    eventCount: 0,
    firstLedger: null,
    volumeByAsset: {},
  });
});

it("is what a LiveVerifier gives for the events that it is fed", () => {
  const verifier = new LiveVerifier({ windowSize: 100, subjects: [alice] });
  verifier.ingestAll(events.toReversed());
  expect(verifier.flush()).toEqual(
    [0, 100, 200].map((startLedger) =>
      computeVerdict(alice, { startLedger, endLedger: startLedger + 100 }, events, { source: "live" }),
    ),
  );
  expect(verifier.flush()).toEqual([]);
});
