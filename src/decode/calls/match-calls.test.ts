import { Asset, Operation, xdr } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { latestItems } from "../../../test/support/found-calls.js";
import { withUnknownArm } from "../../../test/support/later-protocol.js";
import { account, buildLedger, call, contract, sc, testPassphrase } from "../../../test/support/ledgers.js";
import { selectedInLatest, testNestedCalls } from "../../../test/support/nested-calls.js";
import { routeArgs, router } from "../../../test/support/router.js";
import { deployPayroll, testSandbox } from "../../../test/support/sandbox.js";
import { decoded, found } from "../../../test/support/selecting.js";
import { declare, udt } from "../../../test/support/specs.js";
import { rpcSlice } from "../../chain/ledger/rpc-slice.js";
import { ContractError, defineContract } from "../../sandbox/index.js";
import { createDecoder } from "../decoder.js";
import { compileSpec } from "../specs/compile-spec.js";
import { callTreeOf } from "./call-tree.js";

describe("on the scripted host", () => {
  testNestedCalls(async (options) => {
    const sb = await testSandbox(options);
    const { id } = await deployPayroll(sb, { period: 3600 });
    await sb.closeLedger({ seconds: 3600 });
    return { sb, payroll: id, deployRouter: () => sb.deploy(router) };
  });
});

const oracle = defineContract({
  functions: {
    side: { inputs: { value: "u32" }, output: "u32", run: (_, value: number) => value },
    owner: { inputs: { of: "address" }, output: "address", run: (_, of: string) => of },
    transfer: {
      inputs: { from: "address", to: "address", amount: "i128" },
      run() {
        throw new ContractError(10);
      },
    },
  },
});

/** `outer` calls `inner`, which calls `side(1)`, and then calls `side(0)` itself. */
async function scene() {
  const sb = await testSandbox();
  const [outer, inner, target] = [sb.deploy(router), sb.deploy(router), sb.deploy(oracle)];
  const user = sb.createAccount();
  const side = (value) => ({ contractId: target, functionName: "side", args: [sc.u32(value)] });
  const viaInner = { contractId: inner, functionName: "route", args: routeArgs([side(1)]) };
  await sb.call(user, outer, "route", routeArgs([viaInner, side(0)]));
  return { sb, user, outer, inner, target };
}

const suffixes = (calls) => calls.map(({ id }) => id.slice(19));

test("a result is typed by the spec, and read raw if it does not fit", async () => {
  const { sb } = await scene();
  const specs = [
    compileSpec([declare.enum("Side", { Buy: 1 }), declare.function("side", { value: "u32" }, udt("Side"))]),
  ];
  const { calls } = await selectedInLatest(sb, { specs, select: { functions: ["side"] } });
  expect(calls.map(({ result }) => result)).toEqual(["Buy", 0]);
});

test("the address format covers the caller, the result and the error's contract", async () => {
  const { sb, user, outer, target } = await scene();
  const inHex = (address) => `0x01${sc.address(address).toXdr("hex").slice(-64)}`;
  const subscription = { select: { functions: ["owner", "transfer"] }, addressFormat: "hex", includeFailed: true };
  await sb.call(
    user,
    outer,
    "route",
    routeArgs([{ contractId: target, functionName: "owner", args: [sc.address(target)] }]),
  );
  expect((await selectedInLatest(sb, subscription)).calls).toMatchObject([
    { caller: inHex(outer), result: inHex(target) },
  ]);
  await sb.confirm(await sb.invoke(user, target, "transfer", [outer, target, 1n], { force: true }));
  expect((await selectedInLatest(sb, subscription)).calls[0].tx.error.contract).toBe(inHex(target));
});

test("a token that is no asset does not get an asset's error names", async () => {
  const { sb, user, outer, target } = await scene();
  await sb.confirm(await sb.invoke(user, target, "transfer", [outer, target, 1n], { force: true }));
  const { calls } = await selectedInLatest(sb, { select: { functions: ["transfer"] }, includeFailed: true });
  expect(calls).toMatchObject([{ schema: "transfer", tx: { error: { code: 10, name: null, contract: target } } }]);
  expect(calls[0]).not.toHaveProperty("result");
});

test("a filter sees the result, the caller and the depth", async () => {
  const { sb, inner } = await scene();
  for (const [where, expected] of [
    ["depth == 0", ["-call"]],
    ["depth > 1", ["-call-2"]],
    ["caller == null", ["-call"]],
    [`caller == "${inner}"`, ["-call-2"]],
    [`caller != "${inner}"`, ["-call", "-call-1", "-call-3"]],
    ["result > 0", ["-call-2"]],
    ["!(result > 0)", ["-call-3"]],
    ["result == null", ["-call", "-call-1"]],
  ]) {
    const { calls, problems } = await selectedInLatest(sb, { select: { functions: ["route", "side"] }, where });
    expect([where, suffixes(calls), problems]).toEqual([where, expected, []]);
  }
});

describe("diagnostics with a hole", () => {
  /** The scene's events are the calls route, route, side; the returns side, route; the call side; the returns side, route. */
  async function withEvents(change) {
    const { sb, inner } = await scene();
    const [item] = await latestItems(sb);
    const changed = { ...item, resultMetaXdr: "", diagnosticEventsXdr: change(item.diagnosticEventsXdr) };
    const slice = rpcSlice(sb.latest, { transactions: [changed] });
    const decoder = await createDecoder([{ id: "s", select: { functions: ["side"] } }], sb);
    const { matches, problems } = decoder.decode(slice);
    return { inner, calls: matches.map(({ occurrence }) => occurrence), problems, transaction: slice.transactions[0] };
  }
  const incomplete = [{ unseenCalls: { cause: "incomplete", selectedBy: ["s"] } }];

  test.each([
    ["that end early", (events) => events.slice(0, 5), [1]],
    ["without a call's return", (events) => events.toSpliced(3, 1), [0]],
    ["without a call", (events) => events.toSpliced(2, 1), [0]],
  ])("%s give the calls that they show, and a problem", async (_, change, results) => {
    const { calls, problems, transaction } = await withEvents(change);
    expect(calls.map(({ result }) => result)).toEqual(results);
    expect(problems).toMatchObject(incomplete);
    expect(callTreeOf(transaction).isComplete).toBe(false);
  });

  test("a call below the hole keeps its caller and its depth", async () => {
    const { inner, calls, problems, transaction } = await withEvents((events) => events.toSpliced(1, 1));
    expect(calls).toMatchObject([{ caller: inner, depth: 2 }, { depth: 1 }]);
    expect(problems).toMatchObject(incomplete);
    expect(callTreeOf(transaction).call.calls).toHaveLength(2);
  });

  test("calls that nest deeper than a host allows are not followed", async () => {
    const { calls, problems, transaction } = await withEvents(([first, second]) => {
      const again = xdr.DiagnosticEvent.fromXdr(second, "base64").toJson();
      again.event.body.v0.topics[1] = xdr.DiagnosticEvent.fromXdr(first, "base64").toJson().event.body.v0.topics[1];
      return [first, ...Array(20_000).fill(xdr.DiagnosticEvent.fromJson(again).toXdr("base64"))];
    });
    expect({ calls, problems }).toMatchObject({ calls: [], problems: incomplete });
    expect(callTreeOf(transaction).isComplete).toBe(false);
  });
});

test("a result of a later protocol is a problem, and the call is reported without it", async () => {
  const { sb, user, target } = await scene();
  await sb.call(user, target, "side", [0x0bad_cafe]);
  const [item] = await latestItems(sb);
  const resultMetaXdr = withUnknownArm(item.resultMetaXdr, sc.u32(0x0bad_cafe).toXdr());
  const decoder = await createDecoder([{ id: "s", select: { functions: ["side"] } }], sb);
  const { matches, problems } = decoder.decode(rpcSlice(sb.latest, { transactions: [{ ...item, resultMetaXdr }] }));
  expect(matches.map(({ occurrence }) => [occurrence.name, "result" in occurrence])).toEqual([["side", false]]);
  expect(suffixes(problems)).toEqual(["-call-result"]);
});

describe("an error from the result codes", () => {
  const payment = Operation.payment({ destination: account("to"), asset: Asset.native(), amount: "1" });
  const paid = { op_inner: { payment: "success" } };
  const underfunded = { op_inner: { payment: "underfunded" } };
  const invoked = (outcome) => [[call(contract("c"), "f")], [{ op_inner: { invoke_host_function: outcome } }]];
  const select = { functions: ["f"], operations: ["Payment"] };

  test.each([
    ["payment", -2, "underfunded", [payment, payment], [paid, underfunded]],
    ["operation", -2, "op_no_account", [payment], ["op_no_account"]],
    ["invoke_host_function", -3, "resource_limit_exceeded", ...invoked("resource_limit_exceeded")],
    ["invoke_host_function", -4, "entry_archived", ...invoked("entry_archived")],
  ])("is %s %i, %s, on each operation and through a fee bump", async (type, code, name, operations, results) => {
    const failed = { operations, results, failed: true };
    const where = `tx.error.type == "${type}" && tx.error.code == ${code} && tx.error.contract == null`;
    const transactions = [failed, { ...failed, feeSource: account("sponsor") }, { operations }];
    const errors = (await found({ select, where, includeFailed: true }, transactions)).map(({ tx }) => tx.error);
    expect(errors).toEqual(Array(2 * operations.length).fill({ type, code, name, contract: null }));
  });

  test("is the transaction's where no operation ran, and is absent if a later protocol wrote it", async () => {
    const ledger = buildLedger({ transactions: [{ operations: [payment], failed: true }] });
    const decoder = await createDecoder([{ id: "s", select, includeFailed: true }], {
      networkPassphrase: testPassphrase,
    });
    const txOf = (resultXdr) => {
      const slice = rpcSlice(ledger, { transactions: [{ ...ledger.transactionItems[0], resultXdr }] });
      return decoder.decode(slice).matches[0].occurrence.tx;
    };
    const tooLate = xdr.TransactionResult.fromJson({ fee_charged: "100", result: "tx_too_late", ext: "v0" });
    expect(txOf(tooLate.toXdr("base64")).error).toEqual({
      type: "transaction",
      code: -3,
      name: "tx_too_late",
      contract: null,
    });
    const later = Buffer.from(tooLate.toXdr());
    later.writeInt32BE(-99, 8);
    expect(txOf(later.toString("base64"))).not.toHaveProperty("error");
  });

  test("can be filtered for by the type of any operation, and of any part of the host", async () => {
    const snakeCase = (name) => name.replace(/[A-Z]/g, "_$&").toLowerCase();
    const namesOf = (enumeration) => Object.keys(enumeration).filter((key) => enumeration[key] instanceof enumeration);
    const types = [...namesOf(xdr.OperationType), ...namesOf(xdr.ScErrorType)].map((name) =>
      snakeCase(name).replace("sce_", ""),
    );
    expect(types).toHaveLength(27 + 10);
    expect(
      await found({ select, where: `tx.error.type in ${JSON.stringify(types)}`, includeFailed: true }, []),
    ).toEqual([]);
  });
});

describe("a mistake", () => {
  const functions = ["f"];

  test.each([
    [{ select: { functions, nested: "yes" } }, "true or false"],
    [{ select: { events: ["paid"], nested: true } }, "selects no contract calls"],
    [{ select: { operations: ["Payment"] }, where: "result > 1" }, "Unknown variable: result"],
    [{ select: { functions }, where: "tx.error.cod == 1" }, "Did you mean code?"],
    [{ select: { functions }, where: 'tx.error.type == "contrac"' }, 'Did you mean "contract"?'],
    [{ select: { functions }, where: 'tx.error.code == "3"' }, "without quotes"],
    [{ select: { functions }, where: 'caller == "CABC"' }, "CABC"],
  ])("%j is refused", async (subscription, reason) => {
    await expect(decoded([subscription])).rejects.toThrow(reason);
  });

  test.each([
    ["tx.error.code == 3", "Set includeFailed", true],
    ["has(tx.error)", "Set includeFailed", undefined],
    [`caller == "${account("me")}"`, "Test tx.source", undefined],
  ])("%s gets a warning", async (where, reason, cannotMatch) => {
    const { warnings } = await decoded([{ select: { functions }, where }]);
    expect(warnings).toEqual([{ subscriptionId: "s0", message: expect.stringContaining(reason), cannotMatch }]);
  });
});
