import { TransactionBuilder } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { testSubmitter } from "../../../test/support/submitter.js";
import { testFleet } from "../../../test/support/workers.js";
import { defineContract } from "../../sandbox/index.js";

/** The scripted host counts 400,000 instructions for a call, and allows 100,000,000. */
const needing = (instructions: number) =>
  defineContract({ functions: { tick: { run: (env) => env.spend(instructions - 400_000) } } });

/** The instructions that each transaction declared, in millions, in the order sent. */
function declared({ node, networkPassphrase }): number[] {
  const envelopes = node.requests.filter(({ method }) => method === "sendTransaction");
  return [...new Set<string>(envelopes.map(({ params }) => params.transaction))].map(
    (envelope) => TransactionBuilder.fromXdr(envelope, networkPassphrase).tx.ext.value.resources.instructions / 1e6,
  );
}

const about = (...millions: number[]) => millions.map((value) => expect.closeTo(value, 1));

async function understating(instructionShare: number, instructions = 10_000_000) {
  const world = await testSubmitter();
  world.node.faults = { instructionShare };
  return { ...world, job: world.worker({ targetContractId: world.sb.deploy(needing(instructions)) }) };
}

describe("the library's submitter", () => {
  test("declares about twice and then five times the count, and the usual margin once the call has landed", async () => {
    const { sb, node, submitter, job } = await understating(0.25);
    expect(await submitter.submit(job)).toMatchObject({ status: "submitted" });
    node.faults = {};
    await submitter.submit(job);
    expect(declared(sb)).toEqual(about(2.6, 5.1, 12.9, 10.4));
  });

  test("widens the next submission of a caller that keeps a journal", async () => {
    const { sb, submitter, job, journal } = await understating(0.5);
    const outcomes = [await submitter.submit(job, [], { journal }), await submitter.submit(job, [], { journal })];
    expect(outcomes).toMatchObject([
      { retryable: true, reason: expect.stringContaining("invokeHostFunctionResourceLimitExceeded") },
      { status: "submitted" },
    ]);
    expect(declared(sb)).toEqual(about(5.2, 10.2));
  });

  test("declares no more than the network allows", async () => {
    const { sb, submitter, job } = await understating(0.8, 95_000_000);
    expect(await submitter.submit(job)).toMatchObject({ status: "submitted" });
    expect(declared(sb)).toEqual(about(79, 100));
  });

  test("takes a narrower margin when the wide one is over the fee cap", async () => {
    const { sb, submitter, job, journal, journalled } = await understating(0.8, 40_000_000);
    await submitter.submit(job, [], { journal });
    // At 25 stroops for 10,000 and a multiplier of 1.5, this buys 12 million instructions more.
    const maxFeeStroops = journalled[0].fee + 45_000;
    const outcome = await submitter.submit(job, [], { journal, maxFeeStroops });
    expect(outcome.fee.totalStroops).toBeLessThanOrEqual(maxFeeStroops);
    expect(declared(sb)).toEqual(about(33.3, 40.3));
  });

  test("goes on at the usual margin when the cap leaves room for no other", async () => {
    const { node, submitter, job, journal, journalled } = await understating(0.5);
    await submitter.submit(job, [], { journal });
    node.faults = {};
    const { fee } = await submitter.submit(job, [], {
      maxFeeStroops: journalled[0].fee + 19_600,
    });
    expect(fee.totalStroops).toBe(journalled[0].fee + 19_500);
  });

  test("does not widen after a failure of another kind", async () => {
    const { sb, submitter, worker, contractId, beforeNextClose } = await testSubmitter();
    beforeNextClose(() => sb.archive(contractId));
    expect(await submitter.submit(worker())).toMatchObject({ status: "submitted" });
    expect(declared(sb)).toEqual([0.45, 0.45]);
  });
});

describe("the daemon", () => {
  async function underFault() {
    const world = await testFleet();
    const { sb, worker, history } = world;
    sb.node.faults = { instructionShare: 0.25 };
    const job = worker({ targetContractId: sb.deploy(needing(10_000_000)), activeUntil: sb.latest.sequence + 15 });
    const statuses = async () => (await history.submissions({ limit: 10 })).items.map(({ status }) => status).reverse();
    return { ...world, job, statuses };
  }

  test("widens each try, and lands within its three paid attempts", async () => {
    const { sb, fleet, run, job, statuses } = await underFault();
    await run([job]);
    await fleet.advance(20);
    expect(await statuses()).toEqual(["failed", "failed", "succeeded"]);
    expect(declared(sb)).toEqual(about(2.6, 5.1, 12.9));
  });

  test("keeps widening when it is restarted in every ledger, with its transaction in flight", async () => {
    const { sb, fleet, run, job, statuses } = await underFault();
    for (let ledger = 0; ledger < 24; ledger++) {
      const { stop } = await run([job]);
      await fleet.quiet();
      await stop();
      await sb.closeLedger();
    }
    expect(await statuses()).toEqual(["failed", "failed", "succeeded"]);
    expect(declared(sb)).toEqual(about(2.6, 5.1, 12.9));
  });
});
