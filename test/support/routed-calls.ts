// What a router's calls must look like on either host, so that the scripted one cannot drift from the real one.
import { type Keypair, StrKey, xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import type { Sandbox, SandboxOptions } from "../../src/sandbox/index.js";
import { foundInLatest, latestItems } from "./found-calls.js";
import { sc } from "./ledgers.js";
import { rolledBack, routeArgs, type Step, sendRoute } from "./router.js";

export interface RoutedScene {
  sb: Sandbox;
  /** A payroll with one period due, which refuses a second call. */
  payroll: string;
  deployRouter(deployer: Keypair): string | Promise<string>;
}

const VOID = xdr.ScVal.scvVoid();
const base64 = (values: xdr.ScVal[]) => values.map((value) => value.toXdr("base64"));

export function testRoutedCalls(start: (options: SandboxOptions) => Promise<RoutedScene>) {
  async function scene(options: SandboxOptions = {}) {
    const started = await start(options);
    const { sb, payroll } = started;
    const stranger = sb.createAccount();
    const [outer, inner] = [await started.deployRouter(stranger), await started.deployRouter(stranger)];
    const route = async (steps: Step[]) => {
      const receipt = await sb.confirm(await sendRoute(sb, stranger, outer, steps));
      expect(receipt.status).toBe("SUCCESS");
      return receipt;
    };
    const takeOne = { contractId: inner, functionName: "take_one" };
    const disburse = { contractId: payroll, functionName: "disburse" };
    return { sb, stranger, outer, inner, route, takeOne, disburse };
  }

  test("a payroll paid through two routers is a call by the transaction's source", async () => {
    const { sb, stranger, inner, route, disburse } = await scene();
    const { hash } = await route([{ contractId: inner, functionName: "route", args: routeArgs([disburse]) }]);
    const { sequence: ledger, closeTime } = sb.latest;
    const where = { ledger, closeTime, order: 1, txHash: hash, status: "SUCCESS", by: stranger.publicKey() };
    expect(await foundInLatest(sb, disburse)).toEqual({
      calls: [{ ...where, ...disburse, args: [], otherArgs: base64([VOID]) }],
      unseen: [],
    });
  });

  test("a top-level call counts once", async () => {
    const { sb, stranger, disburse } = await scene();
    await sb.call(stranger, disburse.contractId, "disburse");
    expect(await foundInLatest(sb, disburse)).toMatchObject({ calls: [{ args: [] }], unseen: [] });
  });

  test("a refusal that the router swallows is no call", async () => {
    const { sb, route, disburse } = await scene();
    const attempt = { ...disburse, swallow: true };
    await route([attempt, attempt]);
    expect((await foundInLatest(sb, disburse)).calls).toHaveLength(1);
    await route([attempt]);
    expect(await foundInLatest(sb, disburse)).toBeUndefined();
  });

  test("a call that succeeded and was rolled back is no call", async () => {
    const { sb, inner, route, disburse } = await scene();
    await route([rolledBack(inner, [disburse])]);
    expect(await foundInLatest(sb, disburse)).toBeUndefined();
    await route([rolledBack(inner, [disburse]), disburse]);
    expect((await foundInLatest(sb, disburse)).calls).toHaveLength(1);
  });

  test("the host flags what a failed frame held, but not the call that opened it", async () => {
    const { sb, outer, inner, route } = await scene();
    await route([rolledBack(inner, [{ contractId: sb.deployAsset(), functionName: "decimals" }])]);
    const [{ diagnosticEventsXdr }] = await latestItems(sb);
    const outline = diagnosticEventsXdr.flatMap((encoded) => {
      const { event, inSuccessfulContractCall } = xdr.DiagnosticEvent.fromXdr(encoded, "base64");
      const names = event.body.v0.topics.flatMap((topic) => topic.sym?.toString() ?? []);
      const emitter = event.contractId && StrKey.encodeContract(event.contractId.value);
      const isOutlined = names[0].startsWith("fn_") || inSuccessfulContractCall;
      return isOutlined ? [[emitter, names.join(" "), inSuccessfulContractCall]] : [];
    });
    expect(outline).toEqual([
      [null, "fn_call route", true],
      [outer, "fn_call route", true],
      [inner, "fn_call decimals", false],
      [sb.deployAsset(), "fn_return decimals", false],
      [outer, "error", true],
      [outer, "fn_return route", true],
    ]);
  });

  test("calls come in the order made, with each reading that their arguments have", async () => {
    const { sb, inner, route, takeOne } = await scene();
    const [one, two] = [sc.u32(1), sc.string("two")];
    const values = [one, sc.vec(), sc.vec(one), VOID, sc.vec(one, two)];
    const takeTwo = { contractId: inner, functionName: "take_two" };
    await route([...values.map((value) => ({ ...takeOne, args: [value] })), { ...takeTwo, args: [one, two] }]);
    const readings = async (target) =>
      (await foundInLatest(sb, target)).calls.map(({ args, otherArgs }) => [args, otherArgs]);
    expect(await readings(takeOne)).toEqual([
      [base64([one]), undefined],
      [base64([sc.vec()]), undefined],
      [base64([sc.vec(one)]), undefined],
      [[], base64([VOID])],
      [base64([one, two]), base64([sc.vec(one, two)])],
    ]);
    expect(await readings(takeTwo)).toEqual([[base64([one, two]), base64([sc.vec(one, two)])]]);
  });

  test("a function refuses the reading of its arguments that it does not declare", async () => {
    const { sb, inner, route, takeOne, disburse } = await scene();
    const pair = [sc.u32(1), sc.u32(2)];
    const steps = [
      { ...disburse, args: [VOID] },
      { ...takeOne, args: pair },
      { contractId: inner, functionName: "take_two", args: [sc.vec(...pair)] },
    ];
    await route(steps.map((step) => ({ ...step, swallow: true })));
    for (const step of steps) expect(await foundInLatest(sb, step)).toBeUndefined();
  });

  test("events that look like a call and its return are no call", async () => {
    const { sb, inner, route, takeOne } = await scene();
    const name = sc.symbol("take_one");
    const publish = (...topics) => ({ contractId: inner, functionName: "publish", args: [sc.vec(...topics), VOID] });
    const callee = xdr.ScVal.scvBytes(StrKey.decodeContract(inner));
    await route([publish(sc.symbol("fn_call"), callee, name), publish(sc.symbol("fn_return"), name)]);
    expect(await foundInLatest(sb, takeOne)).toBeUndefined();
  });

  test("without diagnostics a routed call is unseen, a direct one is found, and simulations keep theirs", async () => {
    const { sb, stranger, inner, route, takeOne, disburse } = await scene({ diagnostics: false });
    const { hash: txHash, ledger } = await route([disburse]);
    expect(await foundInLatest(sb, disburse)).toEqual({
      calls: [],
      unseen: [{ ledger, order: 1, txHash, contractId: disburse.contractId }],
    });
    expect(await foundInLatest(sb, takeOne)).toBeUndefined();

    await sb.call(stranger, inner, "take_one", [VOID]);
    expect(await foundInLatest(sb, takeOne)).toMatchObject({ calls: [{ args: base64([VOID]) }], unseen: [] });
    expect(await foundInLatest(sb, { ...takeOne, functionName: "take_two" })).toBeUndefined();

    const [item] = await latestItems(sb);
    expect(item).not.toHaveProperty("diagnosticEventsXdr");
    const params = { transaction: item.envelopeXdr };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "simulateTransaction", params });
    const { result } = await (await sb.node.fetch(sb.url, { method: "POST", body })).json();
    expect(result.events).toHaveLength(2);
  });
}
