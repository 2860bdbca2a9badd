export const SCALAR_TYPES = [
  "val",
  "bool",
  "void",
  "error",
  "u32",
  "i32",
  "u64",
  "i64",
  "timepoint",
  "duration",
  "u128",
  "i128",
  "u256",
  "i256",
  "bytes",
  "string",
  "symbol",
  "address",
  "muxed_address",
] as const;

export type ScalarType = (typeof SCALAR_TYPES)[number];

/** `ScSpecTypeDef` in XDR-JSON. */
export type TypeDef =
  | ScalarType
  | { option: { value_type: TypeDef } }
  | { result: { ok_type: TypeDef; error_type: TypeDef } }
  | { vec: { element_type: TypeDef } }
  | { map: { key_type: TypeDef; value_type: TypeDef } }
  | { tuple: { value_types: TypeDef[] } }
  | { bytes_n: { n: number } }
  | { udt: { name: string } };

/** A type as a contract author writes it, such as `Option<Vec<Request>>`. */
export function typeText(type: TypeDef): string {
  if (type === "void") return "()";
  if (type === "muxed_address") return "MuxedAddress";
  if (typeof type === "string")
    return /^([iu]\d+|bool)$/.test(type) ? type : type.replace(/^./, (c) => c.toUpperCase());
  if ("udt" in type) return type.udt.name;
  if ("bytes_n" in type) return `BytesN<${type.bytes_n.n}>`;
  const inner = innerTypes(type).map(typeText).join(", ");
  if ("tuple" in type) return `(${inner})`;
  return `${"option" in type ? "Option" : "result" in type ? "Result" : "vec" in type ? "Vec" : "Map"}<${inner}>`;
}

export function innerTypes(type: TypeDef): TypeDef[] {
  if (typeof type === "string") return [];
  if ("option" in type) return [type.option.value_type];
  if ("result" in type) return [type.result.ok_type, type.result.error_type];
  if ("vec" in type) return [type.vec.element_type];
  if ("map" in type) return [type.map.key_type, type.map.value_type];
  return "tuple" in type ? type.tuple.value_types : [];
}

const MAX_TYPE_TEXT = 200;

/** Reads what `typeText` writes, in any letter case, short of a contract's own types. Undefined if it is no type. */
export function parseType(text: string): TypeDef | undefined {
  if (text.length > MAX_TYPE_TEXT) return undefined;
  const [, head, generic, tuple] = /^(\w*)\s*(?:<(.*)>|\((.*)\))?$/s.exec(text.trim().toLowerCase()) ?? [];
  const inside = generic ?? tuple;
  if (inside === undefined) return SCALAR_TYPES.find((name) => name === head || name.replace("_", "") === head);
  if (head === "bytesn") return /^\s*\d{1,6}\s*$/.test(inside) ? { bytes_n: { n: Number(inside) } } : undefined;

  const parsed = splitTypes(inside).map(parseType);
  const types = parsed.filter((type) => type !== undefined);
  const [first, second] = types;
  if (types.length < parsed.length) return undefined;
  if (head === "" && tuple !== undefined) return first ? { tuple: { value_types: types } } : "void";
  if (head === "option" && first && !second) return { option: { value_type: first } };
  if (head === "vec" && first && !second) return { vec: { element_type: first } };
  if (head === "map" && first && second && types.length === 2) return { map: { key_type: first, value_type: second } };
  return undefined;
}

function splitTypes(text: string): string[] {
  const parts = [""];
  let depth = 0;
  for (const character of text) {
    if ("<(".includes(character)) depth++;
    if (">)".includes(character)) depth--;
    if (character === "," && depth === 0) parts.push("");
    else parts[parts.length - 1] += character;
  }
  return parts.filter((part) => part.trim() !== "");
}
