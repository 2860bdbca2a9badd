import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { xdr } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { finderOf, foundInLatest, latestItems } from "../../../../test/support/found-calls.js";
import { withUnknownArm } from "../../../../test/support/later-protocol.js";
import { contract, sc } from "../../../../test/support/ledgers.js";
import { testRoutedCalls } from "../../../../test/support/routed-calls.js";
import { routeArgs, router } from "../../../../test/support/router.js";
import { deployPayroll, testSandbox } from "../../../../test/support/sandbox.js";
import { readLedger } from "../read-ledger.js";
import { rpcSlice } from "../rpc-slice.js";
import { targetKey } from "./call-finder.js";

describe("on the scripted host", () => {
  testRoutedCalls(async (options) => {
    const sb = await testSandbox(options);
    const { id } = await deployPayroll(sb, { period: 3600 });
    await sb.closeLedger({ seconds: 3600 });
    return { sb, payroll: id, deployRouter: () => sb.deploy(router) };
  });
});

const SEVEN = sc.u32(7);
const NOVEL = sc.u32(0x0bad_cafe);

async function scene() {
  const sb = await testSandbox();
  const [outer, contractId, bystander] = [sb.deploy(router), sb.deploy(router), sb.deploy(router)];
  const target = { contractId, functionName: "take_one" };
  const stranger = sb.createAccount();
  /** Lands a call, and gives its item from getTransactions. */
  const land = async (callee, name, args, options = {}) => {
    await sb.confirm(await sb.invoke(stranger, callee, name, args, options));
    return (await latestItems(sb))[0];
  };
  const routed = (steps) => land(outer, "route", routeArgs(steps));
  const found = (item, wanted = target) => {
    const slice = rpcSlice(sb.latest, { transactions: [item] });
    return finderOf(target, wanted).find(slice).get(targetKey(wanted));
  };
  const call = { ...target, args: [SEVEN] };
  const novelty = { contractId: bystander, functionName: "take_one", args: [NOVEL] };
  return { sb, source: stranger.xdrMuxedAccount(), outer, target, call, novelty, land, routed, found };
}

const oneCall = { calls: [{ args: [SEVEN.toXdr("base64")] }], unseen: [] };
const oneUnseen = { calls: [], unseen: [{ order: 1 }] };

/** The item with other diagnostics in its meta, and no list of them. */
function withDiagnostics(item, change) {
  const wire = xdr.TransactionMeta.fromXdr(item.resultMetaXdr, "base64").toXdrObject();
  const events = change(item.diagnosticEventsXdr.map((event) => xdr.DiagnosticEvent.fromXdr(event, "base64")));
  wire.v4.diagnosticEvents = events.map((event) => event.toXdrObject());
  const resultMetaXdr = xdr.TransactionMeta.fromXdrObject(wire).toXdr("base64");
  return { ...item, resultMetaXdr, diagnosticEventsXdr: [] };
}

/** The item as it would be if `value` were of a later protocol. */
function later(item, value = NOVEL) {
  const renew = (base64) => withUnknownArm(base64, value.toXdr());
  expect(renew(item.envelopeXdr)).not.toBe(item.envelopeXdr);
  return {
    ...item,
    envelopeXdr: renew(item.envelopeXdr),
    resultMetaXdr: renew(item.resultMetaXdr),
    diagnosticEventsXdr: item.diagnosticEventsXdr.map(renew),
  };
}

test("calls come in apply order, whatever the order of the set, and a fee bump's is its inner source's", async () => {
  const { sb, outer, target } = await scene();
  const callers = Array.from({ length: 6 }, () => sb.createAccount());
  for (const [index, caller] of callers.entries()) {
    const args = [sc.u32(index)];
    const options = index < 2 ? { feeBump: sb.createAccount() } : {};
    if (index % 2 === 0) await sb.invoke(caller, target.contractId, "take_one", args, options);
    else await sb.invoke(caller, outer, "route", routeArgs([{ ...target, args }]), options);
  }
  await sb.closeLedger();
  expect((await foundInLatest(sb, target)).calls).toMatchObject(
    callers.map((caller, index) => ({
      order: index + 1,
      by: caller.publicKey(),
      args: [sc.u32(index).toXdr("base64")],
    })),
  );
});

test("a failed transaction holds no call, and no unseen one", async () => {
  const { outer, target, call, land, found } = await scene();
  const routed = await land(outer, "route", routeArgs([call], { thenFail: true }), { force: true });
  const direct = await land(target.contractId, "take_one", [], { force: true });
  expect([routed.status, direct.status]).toEqual(["FAILED", "FAILED"]);
  for (const item of [routed, direct, withDiagnostics(routed, () => [])]) expect(found(item)).toBeUndefined();
});

test("one target's call of another counts for both", async () => {
  const { outer, call, routed, found } = await scene();
  const item = await routed([call]);
  expect(found(item)).toMatchObject(oneCall);
  expect(found(item, { contractId: outer, functionName: "route" })).toMatchObject({ calls: [{}], unseen: [] });
});

test("meta is read only if the footprint has a target that the envelope does not call", async () => {
  const { target, call, novelty, land, routed, found } = await scene();
  const damaged = (item) => ({ ...item, resultMetaXdr: "AAAABA==" });
  expect(found(damaged(await routed([novelty])))).toBeUndefined();
  expect(found(damaged(await land(target.contractId, "take_one", [SEVEN])))).toMatchObject(oneCall);
  const item = damaged(await routed([call]));
  expect(() => found(item)).toThrow(expect.objectContaining({ code: "ledger_undecodable" }));
});

test("a damaged envelope is never passed over", async () => {
  const { novelty, routed, found } = await scene();
  const item = { ...(await routed([novelty])), envelopeXdr: "AAAAAg==" };
  expect(() => found(item)).toThrow(expect.objectContaining({ code: "ledger_undecodable" }));
});

describe("diagnostics that are not all there", () => {
  test("are taken from the item's list when the meta lacks them", async () => {
    const { call, routed, found } = await scene();
    const item = await routed([call]);
    const { resultMetaXdr } = withDiagnostics(item, () => []);
    expect(found({ ...item, resultMetaXdr })).toMatchObject(oneCall);
  });

  test("leave a call unseen if they are only metrics", async () => {
    const { call, routed, found } = await scene();
    const topics = [{ symbol: "core_metrics" }, { symbol: "read_entry" }];
    const event = { ext: "v0", contract_id: null, type: "diagnostic", body: { v0: { topics, data: { u64: "3" } } } };
    const metric = xdr.DiagnosticEvent.fromJson({ in_successful_contract_call: true, event });
    expect(found(withDiagnostics(await routed([call]), () => [metric]))).toMatchObject(oneUnseen);
  });

  test("leave a call unseen wherever they are cut short, and still show those that returned", async () => {
    const { call, novelty, routed, found } = await scene();
    const item = await routed([novelty, call]);
    const cutAt = (length) => found(withDiagnostics(item, (events) => events.slice(0, length)));
    for (const length of [0, 1, 2, 3, 4]) expect(cutAt(length)).toMatchObject(oneUnseen);
    expect(cutAt(5)).toMatchObject({ ...oneCall, unseen: [{ order: 1 }] });
    expect(cutAt(6)).toMatchObject(oneCall);
  });

  test("never give a failed call the return of one whose start was dropped", async () => {
    const { target, call, routed, found } = await scene();
    const item = await routed([{ ...target, args: [SEVEN, SEVEN], swallow: true }, call]);
    expect(found(withDiagnostics(item, (events) => events.toSpliced(-3, 1)))).toMatchObject(oneUnseen);
  });
});

describe("a transaction of a later protocol", () => {
  test("is passed over unless it names the target's contract", async () => {
    const { source, novelty, routed, found } = await scene();
    expect(found(later(await routed([novelty])))).toBeUndefined();
    expect(found(later(await routed([novelty]), source))).toBeUndefined();
  });

  test("shows a routed call beside what is new, through the list of diagnostics", async () => {
    const { call, novelty, routed, found } = await scene();
    const item = later(await routed([novelty, call]));
    expect(found(item)).toMatchObject(oneCall);
    expect(found({ ...item, diagnosticEventsXdr: [] })).toEqual({ calls: [], unseen: [expect.anything()] });
  });

  test("holds no call if the argument is what is new, since no window can have it", async () => {
    const { target, land, routed, found } = await scene();
    expect(found(later(await routed([{ ...target, args: [NOVEL] }])))).toBeUndefined();
    expect(found(later(await land(target.contractId, "take_one", [NOVEL])))).toBeUndefined();
  });

  test("shows a direct call whose footprint is what is new", async () => {
    const { target, land, found } = await scene();
    const item = await land(target.contractId, "take_one", [SEVEN]);
    const { footprint } = xdr.TransactionEnvelope.fromXdr(item.envelopeXdr, "base64").v1.tx.ext.value.resources;
    expect(found(later(item, footprint.readOnly[0]))).toMatchObject(oneCall);
  });

  test("is an error for the one target that it may have called, if its operation cannot be reached", async () => {
    const { source, target, land, found } = await scene();
    const landed = await land(target.contractId, "take_one", [SEVEN]);
    const item = later(landed, source);
    const sibling = { ...target, functionName: "take_two" };
    const error = { code: "ledger_undecodable", message: expect.stringContaining("unknown MuxedAccount 99") };
    const bare = later(
      withDiagnostics(landed, () => []),
      source,
    );
    expect([found(item).error, found(bare).error]).toMatchObject([error, error]);
    expect(found(item, sibling)).toBeUndefined();
    expect(found(bare, sibling)).toEqual({ calls: [], unseen: [expect.anything()] });
    expect(found({ ...item, status: "FAILED" })).toBeUndefined();
  });
});

test("ten thousand other targets change nothing", async () => {
  const { sb, target, call, routed } = await scene();
  const slice = rpcSlice(sb.latest, { transactions: [await routed([call])] });
  const finder = finderOf(target, target);
  for (let index = 0; index < 10_000; index++) finder.add({ ...target, contractId: contract(index) });
  expect([...finder.find(slice)]).toMatchObject([[targetKey(target), oneCall]]);
});

test("results keep neither a ledger nor a slice alive", async () => {
  const { sb, source, target, call, routed } = await scene();
  const item = await routed([call]);
  const finder = finderOf(target);
  const search = () => {
    const bytes = new Uint8Array(sb.ledgerXdr(sb.latest.sequence));
    const opaque = later(item, source);
    const slices = [readLedger(bytes, sb.networkPassphrase), rpcSlice(sb.latest, { transactions: [opaque] })];
    const results = slices.map((slice) => finder.find(slice).get(targetKey(target)));
    return { results, sources: [new WeakRef(bytes.buffer), new WeakRef(opaque)] };
  };
  const { results, sources } = search();
  setFlagsFromString("--expose-gc");
  await setImmediate();
  runInNewContext("gc")();
  expect(sources.map((source) => source.deref() === undefined)).toEqual([true, true]);
  expect(results).toMatchObject([oneCall, { error: { code: "ledger_undecodable" } }]);
});
