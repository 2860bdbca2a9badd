// What a selector and a call tree must make of routed calls on either host.
import { Asset, type Keypair, StrKey, xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { readLedger } from "../../src/chain/ledger/read-ledger.js";
import { rpcSlice } from "../../src/chain/ledger/rpc-slice.js";
import { type CallNode, callTreeOf } from "../../src/decode/calls/call-tree.js";
import { createDecoder } from "../../src/decode/decoder.js";
import { compileSpec } from "../../src/decode/specs/compile-spec.js";
import type { Sandbox, SandboxOptions } from "../../src/sandbox/index.js";
import { latestItems } from "./found-calls.js";
import { contract, sc } from "./ledgers.js";
import type { RoutedScene } from "./routed-calls.js";
import { rehearse, rolledBack, routeArgs, type Step, sendRoute } from "./router.js";
import { declare } from "./specs.js";

const latestLedger = (sb: Sandbox) => readLedger(sb.ledgerXdr(sb.latest.sequence), sb.networkPassphrase);

/** What a subscription makes of the latest ledger, which must be the same read whole and from getTransactions. */
export async function selectedInLatest(sb: Sandbox, subscription: object) {
  const decoder = await createDecoder([{ id: "s", ...subscription }], sb);
  const whole = decoder.decode(latestLedger(sb));
  expect(decoder.decode(rpcSlice(sb.latest, { transactions: await latestItems(sb) }))).toEqual(whole);
  return { calls: whole.matches.map(({ occurrence }) => occurrence), problems: whole.problems };
}

export const treeInLatest = (sb: Sandbox, options = {}) => callTreeOf(latestLedger(sb).transactions[0], options);

const outline = ({ name, status, error, calls }: CallNode, indent = ""): string[] => [
  `${indent}${name} ${status}${error ? ` ${error.type} ${error.code}` : ""}`,
  ...calls.flatMap((call) => outline(call, `${indent}  `)),
];

const payrollSpec = compileSpec([declare.function("disburse", {}), declare.errors("Error", { NotDue: 3 })]);

export function testNestedCalls(start: (options: SandboxOptions) => Promise<RoutedScene>) {
  async function scene(options: SandboxOptions = {}) {
    const started = await start(options);
    const { sb, payroll } = started;
    const stranger: Keypair = sb.createAccount();
    const [outer, inner] = [await started.deployRouter(stranger), await started.deployRouter(stranger)];
    const route = async (steps: Step[]) => {
      expect((await sb.confirm(await sendRoute(sb, stranger, outer, steps))).status).toBe("SUCCESS");
    };
    /** Lands a route that passed its simulation, and that `spoil` then makes fail. */
    const failRoute = async (steps: Step[], spoil: () => Promise<unknown>) => {
      const send = await rehearse(sb, stranger, outer, "route", routeArgs(steps));
      await spoil();
      expect((await sb.confirm(await send())).status).toBe("FAILED");
    };
    const viaInner = (...steps: Step[]) => ({ contractId: inner, functionName: "route", args: routeArgs(steps) });
    const disburse = { contractId: payroll, functionName: "disburse" };
    const pay = () => sb.call(sb.createAccount(), payroll, "disburse");
    const selected = (subscription: object) => selectedInLatest(sb, subscription);
    return { sb, stranger, outer, inner, payroll, route, failRoute, viaInner, disburse, pay, selected };
  }
  const disbursals = { select: { functions: ["disburse"] } };
  const failedRoutes = { select: { functions: ["route"] }, includeFailed: true };

  test("a nested call has its place, its caller and its depth, unless nested is false", async () => {
    const { stranger, inner, payroll, route, viaInner, disburse, selected } = await scene();
    await route([viaInner(disburse)]);
    const call = { id: expect.stringMatching(/^\d{19}-call-2$/), address: payroll, caller: inner, depth: 2 };
    const tx = { status: "SUCCESS", source: stranger.publicKey() };
    expect(await selected(disbursals)).toMatchObject({ calls: [{ ...call, tx }], problems: [] });
    expect((await selected({ select: { functions: ["disburse"], nested: false } })).calls).toEqual([]);
    expect((await selected({ ...disbursals, exact: true })).calls).toEqual([]);
    expect((await selected({ select: { addresses: [payroll] }, where: 'kind != "event"' })).calls).toEqual([]);
  });

  test("a call that failed or was rolled back is not reported, and is in the tree", async () => {
    const { sb, inner, payroll, route, selected, disburse } = await scene();
    const decimals = { contractId: sb.deployAsset(), functionName: "decimals" };
    await route([disburse]);
    await route([rolledBack(inner, [decimals]), { ...disburse, swallow: true }, decimals]);
    const { calls, problems } = await selected({
      select: { functions: ["decimals", "disburse"] },
      includeFailed: true,
    });
    expect(calls.map(({ id, name, result }) => [id.slice(19), name, result])).toEqual([["-call-4", "decimals", 7]]);
    expect(problems).toEqual([]);

    const tree = treeInLatest(sb, { specs: [payrollSpec] });
    expect(outline(tree.call)).toEqual([
      "route SUCCESS",
      "  route FAILED wasm_vm 6",
      "    decimals ROLLED_BACK",
      "  disburse FAILED contract 3",
      "  decimals SUCCESS",
    ]);
    expect(tree.call.calls[1].error).toEqual({ type: "contract", code: 3, name: "NotDue", contract: payroll });
    expect(tree.isComplete).toBe(true);
  });

  test("an error is its raiser's, and is named by that contract's spec alone", async () => {
    const { sb, outer, payroll, failRoute, viaInner, disburse, pay, selected } = await scene();
    await failRoute([viaInner(disburse)], pay);
    const errorBy = async (subscription) => (await selected({ ...failedRoutes, ...subscription })).calls[0].tx.error;
    const error = { type: "contract", code: 3, name: null, contract: payroll };
    expect(await errorBy({})).toEqual(error);
    expect(await errorBy({ contractSpecs: new Map([[payroll, payrollSpec]]) })).toEqual({ ...error, name: "NotDue" });
    expect(await errorBy({ specs: [payrollSpec, { catalog: "raw" }] })).toEqual({ ...error, name: "NotDue" });

    const route = declare.function("route", { steps: "val", then_fail: "bool" });
    const routerSpec = compileSpec([route, declare.function("disburse", {}), declare.errors("Error", { NoRoute: 3 })]);
    expect(await errorBy({ specs: [routerSpec] })).toEqual(error);
    expect(await errorBy({ contractSpecs: new Map([[outer, routerSpec]]) })).toEqual(error);
    expect(outline(treeInLatest(sb).call)).toEqual([
      "route FAILED contract 3",
      "  route FAILED contract 3",
      "    disburse FAILED contract 3",
    ]);
  });

  test("an asset's error has its name with no spec, and an error that was caught before it is not the cause", async () => {
    const { sb, outer, failRoute, disburse, pay, selected } = await scene();
    const token = sb.deployAsset();
    sb.fund(outer, 100n, Asset.native());
    const args = [sc.address(outer), sc.address(contract("payee")), sc.i128(60n)];
    const transfer = { contractId: token, functionName: "transfer", args };
    await pay();
    const spend = async () => sb.confirm(await sendRoute(sb, sb.createAccount(), outer, [transfer]));
    await failRoute([{ ...disburse, swallow: true }, transfer], spend);
    const error = { type: "contract", code: 10, name: "BalanceError", contract: token };
    expect((await selected(failedRoutes)).calls.map(({ tx }) => tx.error)).toEqual([error]);
  });

  test("an account that is an argument selects a nested call, and the transaction's source does not", async () => {
    const { sb, stranger, inner, route, selected } = await scene();
    const party = sb.createAccount().publicKey();
    const take = (value) => ({ contractId: inner, functionName: "take_one", args: [value] });
    await route([take(sc.u32(1)), take(sc.map({ to: sc.address(party) }))]);
    const by = async (address) => (await selected({ select: { functions: ["take_one"], addresses: [address] } })).calls;
    expect(await by(party)).toMatchObject([{ args: { values: [{ to: party }] }, result: null }]);
    expect(await by(stranger.publicKey())).toEqual([]);
  });

  test("a spec tells one argument that is a list from several", async () => {
    const { inner, route, selected } = await scene();
    const pair = [sc.u32(1), sc.u32(2)];
    await route([
      { contractId: inner, functionName: "take_one", args: [sc.vec(...pair)] },
      { contractId: inner, functionName: "take_one", args: [xdr.ScVal.scvVoid()] },
      { contractId: inner, functionName: "take_two", args: pair },
    ]);
    const spec = compileSpec([
      declare.function("take_one", { a: "val" }),
      declare.function("take_two", { a: "u32", b: "u32" }),
    ]);
    const { calls, problems } = await selected({ specs: [spec], select: { functions: ["take_one", "take_two"] } });
    expect([calls.map(({ args }) => args), problems]).toEqual([[{ a: [1, 2] }, { a: null }, { a: 1, b: 2 }], []]);
  });

  test("a contract's events cannot pose as a call or as an error", async () => {
    const { inner, payroll, route, failRoute, disburse, pay, selected } = await scene();
    const publish = (...topics) => ({
      contractId: inner,
      functionName: "publish",
      args: [sc.vec(...topics), sc.u32(0)],
    });
    const callee = xdr.ScVal.scvBytes(StrKey.decodeContract(inner));
    const posed = [
      publish(sc.symbol("fn_call"), callee, sc.symbol("disburse")),
      publish(sc.symbol("fn_return"), sc.symbol("disburse")),
    ];
    await route(posed);
    expect(await selected(disbursals)).toEqual({ calls: [], problems: [] });

    const error = xdr.ScVal.scvError(xdr.ScError.sceContract(3));
    await failRoute([publish(sc.symbol("error"), error), publish(sc.symbol("host_fn_failed"), error), disburse], pay);
    expect((await selected(failedRoutes)).calls[0].tx.error).toMatchObject({ code: 3, contract: payroll });
  });

  test("without diagnostics, only those who may have missed something are told", async () => {
    const { sb, stranger, outer, inner, payroll, route, disburse, selected } = await scene({ diagnostics: false });
    await route([disburse]);
    const unseen = async (select) => (await selected({ select: { functions: ["disburse"], ...select } })).problems;
    const told = [{ unseenCalls: { cause: "not-recorded", selectedBy: ["s"] } }];
    for (const addresses of [undefined, [payroll], [stranger.publicKey()]]) {
      expect(await unseen({ addresses })).toMatchObject(told);
    }
    for (const select of [{ addresses: [inner] }, { addresses: [outer] }, { nested: false }]) {
      expect(await unseen(select)).toEqual([]);
    }
    expect(treeInLatest(sb)).toMatchObject({ call: { name: "route", result: null, calls: [] }, isComplete: false });

    await sb.call(stranger, inner, "take_one", [sc.u32(1)]);
    expect(await unseen({})).toEqual([]);
    expect(treeInLatest(sb).isComplete).toBe(true);
  });

  test("without diagnostics a failure is a trap, of which a filter on the error is told", async () => {
    const { failRoute, disburse, pay, selected } = await scene({ diagnostics: false });
    await failRoute([disburse], pay);
    const error = { type: "invoke_host_function", code: -2, name: "trapped", contract: null };
    expect(await selected(failedRoutes)).toMatchObject({ calls: [{ tx: { error } }], problems: [] });
    expect(await selected({ ...failedRoutes, where: "tx.error.code == 3" })).toMatchObject({
      calls: [],
      problems: [{ unseenCalls: { cause: "not-recorded" } }],
    });
  });
}
