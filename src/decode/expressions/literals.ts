// Literals that cannot equal a value as it is held, although they are how it is printed here or elsewhere.
import type { ASTNode } from "@marcbachmann/cel-js";
import { messageOf } from "../../base/errors.js";
import { baseAddress, parseAddress, tryParseAddress } from "../../chain/xdr/address.js";
import type { Occurrence } from "../occurrence.js";
import type { Shape } from "../specs/spec.js";
import { constantOf, equalsConstant, leavesOf } from "./constants.js";
import type { Operand } from "./operands.js";
import { sourceOf } from "./syntax.js";

/** A value and one literal, in `==`, `!=`, `in` or a method such as `startsWith`. */
export interface Comparison extends Pick<Operand, "owner" | "path"> {
  readonly node: ASTNode;
  readonly subject: ASTNode;
  /** Of the subject, or of its items if the literal is looked for in it. */
  readonly shape: Shape;
  readonly literal: ASTNode;
  readonly subjectIsLeft: boolean;
  /** How many pairs the node compares: more than one where a side is a list, or a loop's variable. */
  readonly pairs: number;
  /** False under `!=` or `!`. */
  readonly wantsEqual: boolean;
}

/** `variables` are those of the evaluation. */
type IsMeant = (value: unknown, variables: Partial<Occurrence>) => boolean;

export interface Misspelling {
  /** Absent where the literal may also be right as it stands. */
  readonly advice?: string;
  /** Given where there is no doubt which values the literal stands for. */
  readonly isMeant?: IsMeant;
  /** Given where the subject is plainly meant to be null for some occurrences that lack it. */
  readonly isNull?: (variables: Partial<Occurrence>) => boolean;
}

const DECIMAL = /^(0|-?[1-9]\d*)$/;
const HEX = /^(0x)?((?:[0-9a-f]{2})*)$/i;
const HASH_DIGITS = 64;
/** As long as a G, C, M or W address, and made of the same characters. */
const ADDRESS_LIKE = /^([GC][A-Z2-7]{55}|[MW][A-Z2-7]{68})$/;

/** Undefined if the value can equal the literal, as far as their types and spelling tell. */
export function misspellingIn(comparison: Comparison): Misspelling | undefined {
  const { node, shape, literal } = comparison;
  const value = constantOf(literal);
  if (value === null) return inNull(comparison);
  if (Array.isArray(value) || value instanceof Map) return inCollection(shape, value);
  if (typeof value !== "string") return holdsUnits(shape) ? { advice: UNITS_ARE_TEXT } : inOtherType(shape, value);
  if (node.op === "rcall") return inPart(node.args[0], shape, value);
  if (holdsUnits(shape)) return inUnits(value);
  if (shape.kind === "integer") {
    return { advice: DECIMAL.test(value) ? `The value is an integer: write ${value}, without quotes` : NOT_TEXT };
  }
  if (shape.kind === "bool") return { advice: "The value is true or false, written without quotes" };
  if (shape.kind === "address") return inMuxed(comparison, value);
  if (shape.kind === "any") return inDecimal(comparison, value) ?? inUntypedText(comparison, value);
  if (shape.kind !== "string") return { advice: `The value is a ${shape.kind}, and never text` };
  if (shape.holds === "hash" || shape.holds === "bytes") return inHex(shape.holds, value);
  if (shape.holds) return undefined;
  // Free text can be anything. It is also what a name has as its type when it is bytes in only some schemas.
  return { isMeant: inUntypedText(comparison, value)?.isMeant };
}

const NOT_TEXT = "The value is an integer, and never text. Amounts are in the smallest unit: 1.5 XLM is 15000000";

export const UNITS_ARE_TEXT =
  "The value is text, for display. Compare args.amount, which is in the smallest unit: 1.5 XLM is 15000000";
/** As a payment spells them: with at most 7 places, and no zero that could be left out. */
const UNITS = /^(0|[1-9]\d*)(\.\d{0,6}[1-9])?$/;

export function holdsUnits(shape: Shape): boolean {
  return shape.kind === "string" && shape.holds === "units";
}

function inUnits(text: string): Misspelling | undefined {
  if (UNITS.test(text)) return undefined;
  const trimmed = text.includes(".") ? text.replace(/\.?0{0,20}$/, "") : text;
  return UNITS.test(trimmed) ? respelt(trimmed, "The value has no trailing zeros") : { advice: UNITS_ARE_TEXT };
}

const MUXED_ID_FIELD = /^args\.to_muxed_id(_type|_encoding)?$/;
/** A test that already tells events with a muxed id from those without. */
const MUXED_ID_GUARD = /has\(\s*args\.to_muxed_id|\bschema\b/;

/** A token's event without a muxed id has a schema of its own, which lacks the fields. */
function inNull({ node, path = "", wantsEqual }: Comparison): Misspelling | undefined {
  if (!MUXED_ID_FIELD.test(path)) return undefined;
  const advice = `An event without a muxed id lacks the field: write !has(${path}) || ${path} == null`;
  return {
    advice: wantsEqual && !MUXED_ID_GUARD.test(node.input) ? advice : undefined,
    isNull: ({ schema, args = {} }) => (schema === "Transfer" || schema === "Mint") && !("to_muxed_id" in args),
  };
}

/** A list or a map that was copied from the output has its wide integers in quotes. */
function inCollection(shape: Shape, constant: unknown): Misspelling | undefined {
  const quoted = leavesOf(constant).find((leaf) => typeof leaf === "string" && DECIMAL.test(leaf));
  if (typeof quoted !== "string" || !mayHoldInteger(shape)) return undefined;
  const same = (value: unknown, leaf: unknown) => value === leaf || (typeof value === "bigint" && `${value}` === leaf);
  return {
    advice: `An integer never equals text: write ${quoted} without quotes. If it is text, compare that item with string()`,
    isMeant: (value) => equalsConstant(value, constant, same),
  };
}

function mayHoldInteger(shape: Shape): boolean {
  if (shape.kind === "list" || shape.kind === "option") return mayHoldInteger(shape.of);
  if (shape.kind === "struct") return shape.fields.some((field) => mayHoldInteger(field.shape));
  return shape.kind === "any" || shape.kind === "integer";
}

function inOtherType(shape: Shape, value: unknown): Misspelling | undefined {
  if (value instanceof Uint8Array) {
    return { advice: `Bytes are held as text: write "0x${Buffer.from(value).toString("hex")}"` };
  }
  if (shape.kind === "integer" && typeof value === "number" && !Number.isInteger(value)) {
    return { advice: "The value is an integer. Amounts are in the smallest unit: 1.5 XLM is 15000000" };
  }
  const isScalar = typeof value === "bigint" || typeof value === "number" || typeof value === "boolean";
  if (shape.kind !== "string" || !isScalar) return undefined;
  if (typeof shape.holds === "object") return { advice: `The value is one of "${shape.holds.join('", "')}"` };
  return { advice: shape.holds ? "The value is text: write it in quotes" : `The value is text: write "${value}"` };
}

/** JSON has no wide integers, so they are printed in quotes. A value of no fixed type may be either. */
function inDecimal({ node, subject }: Comparison, text: string): Misspelling | undefined {
  if (!DECIMAL.test(text)) return undefined;
  const meant = BigInt(text);
  const isList = node.op === "in" && node.args[1] === subject;
  const either = isList
    ? `${sourceOf(subject)}.exists(x, string(x) == "${text}")`
    : `string(${sourceOf(subject)}) == "${text}"`;
  return {
    advice: `An integer never equals text: write ${text} without quotes, or ${either} if the value may be text`,
    isMeant: (value) => value === meant,
  };
}

function respelt(spelling: string, advice: string): Misspelling {
  return { advice: `${advice}: write "${spelling}"`, isMeant: (value) => value === spelling };
}

function inHex(holds: "hash" | "bytes", text: string): Misspelling | undefined {
  const digits = HEX.exec(text)?.[2]?.toLowerCase();
  if (holds === "hash") {
    if (digits?.length !== HASH_DIGITS) return { advice: `A transaction's hash has ${HASH_DIGITS} hex digits` };
    return digits === text ? undefined : respelt(digits, "A transaction's hash is in lower case, without 0x");
  }
  const advice = "Bytes are 0x and lower-case hex";
  if (digits === undefined) return { advice: `${advice}. This text is "0x${Buffer.from(text).toString("hex")}"` };
  return `0x${digits}` === text ? undefined : respelt(`0x${digits}`, advice);
}

function inPart(method: string, shape: Shape, text: string): Misspelling | undefined {
  if (shape.kind === "address" && text !== text.toUpperCase()) return { advice: "Addresses are written in capitals" };
  if (shape.kind !== "string" || (shape.holds !== "hash" && shape.holds !== "bytes")) return undefined;
  const digits = text.toLowerCase().replace(/^0x/, "");
  const isPrefixed = shape.holds === "bytes" && (method === "startsWith" || /^0x/i.test(text));
  const spelling = isPrefixed ? `0x${digits}` : digits;
  if (spelling === text) return undefined;
  return {
    advice: `The value is lower-case hex, ${shape.holds === "bytes" ? "after" : "without"} 0x: write "${spelling}"`,
  };
}

/** A value of no fixed type is questioned only where the literal is plainly meant as bytes or as an address. */
function inUntypedText(comparison: Comparison, text: string): Misspelling | undefined {
  const [, prefix, digits] = HEX.exec(text) ?? [];
  if (prefix || digits?.length === HASH_DIGITS) {
    // A worker's `event` has no shape, so its hash is known only by its place.
    return inHex(comparison.path === "event.tx.hash" ? "hash" : "bytes", text);
  }
  if (!ADDRESS_LIKE.test(text) && !tryParseAddress(text.toUpperCase())) return undefined;
  try {
    parseAddress(text);
  } catch (error) {
    return { advice: messageOf(error) };
  }
  return inMuxed(comparison, text);
}

/** Where a token's event and a payment have the id of their destination, whose base address is in `to`. */
const ID_FIELDS = ["to_muxed_id", "muxed_id"];

function inMuxed({ path, shape, owner }: Comparison, text: string): Misspelling | undefined {
  const address = tryParseAddress(text);
  const base = address && baseAddress(text);
  if (!address || base === text) return undefined;
  const idFields = ID_FIELDS.filter(
    (field) => owner?.kind !== "struct" || owner.fields.some(({ name }) => name === field),
  );
  const [idField] = idFields;
  if (idField && (path === "args.to" || path === "event.args.to")) {
    const id = address.payload.readBigUInt64BE(32);
    return {
      advice: `A muxed destination is held in two parts: write ${path} == "${base}" && ${path.replace(/to$/, idField)} == ${id}`,
      isMeant: (value, { args }) =>
        value === base && args?.to === base && idFields.some((field) => args?.[field] === id),
    };
  }
  if (shape.kind !== "address" || !shape.unmuxed) return undefined;
  return { advice: `The value never has a muxed id: write "${base}"` };
}
