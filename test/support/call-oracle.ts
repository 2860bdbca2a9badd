// Nested calls, results and errors, from the SDK's full decode. Nothing here comes from src/.
import { StrKey } from "@stellar/stellar-sdk";
import { scVal, text } from "./oracle-values.js";

const contractOf = ({ event }) => (event.contractId ? StrKey.encodeContract(event.contractId.value) : null);
const topicsOf = ({ event }) => event.body.v0.topics;

/** The host's own diagnostic events whose first topic is one of `names`. */
function hostEvents({ meta }, ...names: string[]) {
  const all = meta.v4?.diagnosticEvents ?? meta.v3?.sorobanMeta?.diagnosticEvents ?? [];
  return all.filter((it) => it.event.type.name === "diagnostic" && names.includes(topicsOf(it)[0]?.sym?.toString()));
}

export const returnValueOf = ({ meta }) => (meta.v4 ?? meta.v3)?.sorobanMeta?.returnValue ?? undefined;

/**
 * The nested calls that stand. It keeps no stack: since a contract cannot be re-entered, a call's end is the next
 * return of its callee, unless that is called again first, and its caller's call is the last one of the emitter.
 */
export function expectedNestedCalls(applied, hostFunction, source: string) {
  const events = hostEvents(applied, "fn_call", "fn_return");
  const calleeOf = (it) =>
    topicsOf(it).length === 3 ? StrKey.encodeContract(topicsOf(it)[1].bytes.value ?? topicsOf(it)[1].bytes) : undefined;
  const depths = new Map([[null, hostFunction.invokeContract ? -1 : 0]]);
  let number = 0;
  return events.flatMap((called, index) => {
    const callee = calleeOf(called);
    if (!callee) return [];
    const depth = depths.get(contractOf(called)) + 1;
    depths.set(callee, depth);
    if (depth === 0) return [];
    number++;
    const end = events.slice(index + 1).find((it) => (calleeOf(it) ?? contractOf(it)) === callee);
    if (!end || calleeOf(end) || !end.inSuccessfulContractCall) return [];
    const { data } = called.event.body.v0;
    const args = data.type === "scvVoid" ? [] : data.vec?.length > 1 ? data.vec : [data];
    const caller = contractOf(called) ?? source;
    return { number, callee, name: text(topicsOf(called)[2].sym), args, result: end.event.body.v0.data, caller, depth };
  });
}

const keyOf = (json) => (typeof json === "string" ? json : Object.keys(json)[0]);
const wordOf = (value, index: number) => Buffer.from(value.toXdr()).readInt32BE(4 * index);

function resultCodeOf({ result }) {
  const own = (result.result.innerResultPair?.result ?? result).result;
  for (const each of own.results ?? []) {
    const json = each.toJson();
    if (!json.op_inner) return { type: "operation", code: wordOf(each, 0), name: json };
    const [[type, outcome]] = Object.entries(json.op_inner);
    if (keyOf(outcome) !== "success") return { type, code: wordOf(each, 2), name: keyOf(outcome) };
  }
  return { type: "transaction", code: wordOf(own, 0), name: keyOf(own.toJson()) };
}

/** A failed transaction's error. No contract's own is named, so this does not serve where an asset raised one. */
export function expectedError(applied) {
  const code = resultCodeOf(applied);
  const [last] = code.name === "trapped" ? hostEvents(applied, "host_fn_failed") : [];
  if (!last) return { ...code, contract: null };
  const value = topicsOf(last)[1];
  const [[type, name]] = Object.entries(scVal(value).error);
  const first = hostEvents(applied, "error").find((it) => topicsOf(it)[1].toXdr("hex") === value.toXdr("hex"));
  return {
    type,
    code: wordOf(value, 2),
    name: type === "contract" ? null : name,
    contract: first ? contractOf(first) : null,
  };
}
