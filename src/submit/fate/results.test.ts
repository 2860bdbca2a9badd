import { StrKey, xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { words } from "../../decode/specs/values/scval-writer.js";
import { hostErrors, summarize } from "./results.js";

const int32s = (...values: number[]) => words(...values.map((value) => value >>> 0));
const valuesOf = (type): number[] => [...type.schema.nameByValue.keys()];
const failures = Array.from({ length: 30 }, (_, index) => -1 - index);

/** A result that charged 321 stroops, with the SDK's reading of it. None if no zeros after `head` complete it. */
function resultsOf(head: Buffer) {
  const candidates = Array.from({ length: 24 }, (_, zeros) =>
    Buffer.concat([int32s(0, 321), head, Buffer.alloc(4 * zeros)]).toString("base64"),
  );
  const encoded = candidates.find((candidate) => xdr.TransactionResult.validateXdr(candidate, "base64"));
  return encoded ? [{ encoded, result: xdr.TransactionResult.fromXdr(encoded, "base64").result }] : [];
}

test("a transaction's code has the SDK's name, also inside a fee bump", () => {
  const codes = valuesOf(xdr.TransactionResultCode).filter((code) => code !== 1 && code !== -13);
  expect(codes).toHaveLength(18);
  for (const code of codes) {
    const [{ encoded, result }] = resultsOf(int32s(code));
    const [bumped] = resultsOf(Buffer.concat([int32s(code === 0 ? 1 : -13), Buffer.alloc(40, 1), int32s(code)]));
    expect([summarize(encoded), summarize(bumped.encoded)]).toEqual(
      Array(2).fill({ code: result.type, feeCharged: 321 }),
    );
  }
});

test("every way in which an operation fails has the SDK's name, after one that succeeded", () => {
  const afterPayment = (...operation: number[]) => resultsOf(int32s(-1, 2, 0, 1, 0, ...operation));
  const all = [
    ...failures.flatMap((code) => afterPayment(code)),
    ...valuesOf(xdr.OperationType).flatMap((type) => failures.flatMap((code) => afterPayment(0, type, code))),
  ];
  const names = all.map(({ result: { results } }) => results[1].value?.value.type ?? results[1].type);
  expect(names.length).toBeGreaterThan(170);
  expect(all.map(({ encoded }) => summarize(encoded)?.code)).toEqual(names);
});

test("a result from a newer protocol has no summary", () => {
  const unknown = [int32s(0, 1, -99, 0), int32s(0, 1, -1, 1, 0, 24, -99, 0), int32s(0)];
  expect(unknown.map((bytes) => summarize(bytes.toString("base64")))).toEqual([undefined, undefined, undefined]);
});

function diagnostic(topics: xdr.ScVal[], contractId: Buffer | null = null, type = xdr.ContractEventType.diagnostic) {
  const body = xdr.ContractEventBody.v0(new xdr.ContractEventV0({ topics, data: xdr.ScVal.scvVoid() }));
  const id = contractId && new xdr.ContractId(contractId);
  const event = new xdr.ContractEvent({ ext: xdr.ExtensionPoint.v0(), contractId: id, type, body });
  return Buffer.from(new xdr.DiagnosticEvent({ inSuccessfulContractCall: false, event }).toXdr());
}

test("errors are spelt as the host spells them, whatever value follows them, and other events are passed over", () => {
  const symbol = (name: string) => xdr.ScVal.scvSymbol(name);
  const error = (value: xdr.ScError) => xdr.ScVal.scvError(value);
  const id = Buffer.alloc(32, 3);
  const refusal = diagnostic([symbol("error"), error(xdr.ScError.sceContract(0))], id);
  const events = [
    diagnostic([symbol("fn_call"), error(xdr.ScError.sceContract(1))]),
    diagnostic([symbol("error")]),
    diagnostic([symbol("error"), symbol("text")]),
    Buffer.concat([refusal.subarray(0, -4), int32s(99, 1, 2)]),
    int32s(7),
    diagnostic([symbol("host_fn_failed"), error(xdr.ScError.sceWasmVm(xdr.ScErrorCode.scecInvalidAction))]),
  ];
  expect(hostErrors(events.map((event) => event.toString("base64")))).toEqual([
    { text: "Error(Contract, #0)", contractId: StrKey.encodeContract(id) },
    { text: "Error(WasmVm, InvalidAction)", contractId: undefined },
  ]);
});

test.each(["error", "host_fn_failed"])("a contract's own event with the topic %s does not pose as an error", (name) => {
  const topics = [xdr.ScVal.scvSymbol(name), xdr.ScVal.scvError(xdr.ScError.sceContract(3))];
  const [impostor, raiser] = [Buffer.alloc(32, 1), Buffer.alloc(32, 2)];
  const events = [diagnostic(topics, impostor, xdr.ContractEventType.contract), diagnostic(topics, raiser)];
  expect(hostErrors(events.map((event) => event.toString("base64")))).toEqual([
    { text: "Error(Contract, #3)", contractId: StrKey.encodeContract(raiser) },
  ]);
});
