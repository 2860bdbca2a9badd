import { caseOf, hasTextKeys, isTupleStruct, type TypeTable } from "./entries.js";
import type { Field } from "./entry-schema.js";
import { ANY, type Param, type Shape, STRING } from "./spec.js";
import type { TypeDef } from "./values/type-text.js";
import { typeText } from "./values/type-text.js";

const BYTES: Shape = { kind: "string", holds: "bytes" };
const ANY_LIST: Shape = { kind: "list", of: ANY };

// Types may be recursive, or double at each level. Past this many fields, a parameter's shape is left open.
const MAX_FIELDS = 200;

/** What an expression may assume about a decoded parameter. */
export function paramOf(field: Field, table: TypeTable = new Map()): Param {
  let budget = MAX_FIELDS;

  const param = ({ name, type }: Field, within: string[]): Param => ({
    name,
    shape: shape(type, within),
    type: typeText(type),
  });
  const shape = (type: TypeDef, within: string[]): Shape => {
    if (typeof type === "string") return scalarShape(type);
    if ("option" in type) return { kind: "option", of: shape(type.option.value_type, within) };
    if ("vec" in type) return { kind: "list", of: shape(type.vec.element_type, within) };
    if ("result" in type) return shape(type.result.ok_type, within);
    if ("bytes_n" in type) return BYTES;
    if ("tuple" in type) return type.tuple.value_types.length > 0 ? ANY_LIST : ANY;
    if ("map" in type) {
      if (hasTextKeys(type.map)) return ANY;
      const pair = [
        { name: "key", type: type.map.key_type },
        { name: "value", type: type.map.value_type },
      ];
      return { kind: "list", of: { kind: "struct", fields: pair.map((half) => param(half, within)) } };
    }

    const [entry, namesake] = table.get(type.udt.name) ?? [];
    if (!entry || namesake || within.includes(type.udt.name)) return ANY;
    if ("udt_union_v0" in entry) return unionShape(entry.udt_union_v0.cases.map((it) => caseOf(it).name));
    if (!("udt_struct_v0" in entry)) {
      const { cases } = "udt_enum_v0" in entry ? entry.udt_enum_v0 : entry.udt_error_enum_v0;
      return { kind: "string", holds: cases.map(({ name }) => name) };
    }
    const { fields } = entry.udt_struct_v0;
    if (isTupleStruct(fields)) return ANY_LIST;
    budget -= fields.length;
    if (budget < 0) return ANY;
    return { kind: "struct", fields: fields.map((inner) => param(inner, [...within, type.udt.name])) };
  };
  return param(field, []);
}

function unionShape(tags: readonly string[]): Shape {
  return {
    kind: "struct",
    fields: [
      { name: "tag", shape: { kind: "string", holds: tags }, type: "Symbol" },
      { name: "values", shape: ANY_LIST, type: "Vec<Val>" },
    ],
  };
}

function scalarShape(type: string): Shape {
  if (/^([iu]\d+|timepoint|duration)$/.test(type)) return { kind: "integer" };
  if (type === "bool") return { kind: "bool" };
  if (type.endsWith("address")) return { kind: "address", unmuxed: type === "address" };
  if (type === "bytes") return BYTES;
  return ["string", "symbol"].includes(type) ? STRING : ANY;
}
