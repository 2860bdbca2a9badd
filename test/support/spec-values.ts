// Random ScVals of a spec's types, built with the SDK and from the entries alone.
import { nativeToScVal, xdr } from "@stellar/stellar-sdk";
import { account, contract, muxed, sc } from "./ledgers.js";

const MAX_DEPTH = 4;

/** `next` gives numbers from 0 up to 1. */
export function specValues(entries, next: () => number) {
  const pick = (items) => items[Math.floor(next() * items.length)];
  const error = (code) => xdr.ScVal.fromJson({ error: { contract: code } });
  const mapOf = (pairs) => xdr.ScVal.scvMap(pairs.map(([key, val]) => new xdr.ScMapEntry({ key, val })));
  const scalars = {
    val: () => pick([sc.u32(1), sc.symbol("any"), sc.vec(sc.u64(2n)), sc.map({ a: xdr.ScVal.scvVoid() }), error(3)]),
    bool: () => xdr.ScVal.scvBool(next() < 0.5),
    void: () => xdr.ScVal.scvVoid(),
    error: () => pick([error(7), xdr.ScVal.fromJson({ error: { auth: "invalid_action" } })]),
    bytes: () => xdr.ScVal.scvBytes(Buffer.of(1, 2)),
    string: () => sc.string(pick(["text", Buffer.of(0xff)])),
    symbol: () => sc.symbol("word"),
    address: () => sc.address(pick([account(1), contract(1)])),
    muxed_address: () => sc.address(muxed(account(1), 5n)),
  };

  function ofEntry(entry, depth) {
    const [[arm, { fields, cases }]] = Object.entries(entry);
    if (arm === "udt_enum_v0") return sc.u32(pick(cases)?.value ?? 0);
    if (arm === "udt_error_enum_v0") return error(pick(cases)?.value ?? 0);
    if (arm === "udt_union_v0") {
      const { name, type = [] } = Object.values(pick(cases))[0];
      return sc.vec(sc.symbol(name), ...type.map((member) => of(member, depth)));
    }
    if (fields[0]?.name === "0") return sc.vec(...fields.map(({ type }) => of(type, depth)));
    return mapOf(fields.map(({ name, type }) => [sc.symbol(name), of(type, depth)]));
  }

  function of(type, depth = 0) {
    if (typeof type === "string") return scalars[type]?.() ?? nativeToScVal(Math.floor(next() * 100), { type });
    const some = depth < MAX_DEPTH && next() < 0.75;
    if (type.option) return some ? of(type.option.value_type, depth) : scalars.void();
    if (type.result) return some ? of(type.result.ok_type, depth) : error(1);
    if (type.vec) return some ? sc.vec(of(type.vec.element_type, depth + 1)) : sc.vec();
    if (type.map) return mapOf(some ? [[of(type.map.key_type, depth + 1), of(type.map.value_type, depth + 1)]] : []);
    if (type.bytes_n) return xdr.ScVal.scvBytes(Buffer.alloc(type.bytes_n.n, 1));
    if (type.tuple) {
      const members = type.tuple.value_types.map((member) => of(member, depth + 1));
      return members.length > 0 ? sc.vec(...members) : scalars.void();
    }
    const isNamesake = (entry) =>
      Object.entries(entry).some(([arm, { name }]) => /^udt/.test(arm) && name === type.udt.name);
    const entry = pick(entries.filter(isNamesake));
    return entry ? ofEntry(entry, depth + 1) : scalars.val();
  }

  function event({ prefix_topics, params, data_format }) {
    const valuesAt = (place) =>
      params.filter(({ location }) => location === place).map(({ name, type }) => [name, of(type)]);
    const data = valuesAt("data");
    const forms = {
      single_value: () => data[0]?.[1] ?? scalars.void(),
      vec: () => sc.vec(...data.map(([, value]) => value)),
      map: () => sc.map(Object.fromEntries(data)),
    };
    const topics = [...prefix_topics.map(sc.string), ...valuesAt("topic_list").map(([, value]) => value)];
    return { topics, data: forms[data_format]() };
  }
  return { of, event };
}
