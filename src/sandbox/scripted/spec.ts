import { xdr } from "@stellar/stellar-sdk";
import { InputError } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";
import { demux, Spec, struct, symbol, toNative } from "../ledger/values.js";
import type { ContractType, Fields, ScriptedContract } from "./contract.js";

const Def = xdr.ScSpecTypeDef;

/** XDR gives each of these one name in a spec and in a value. A script writes that name in lower case. */
const INTEGERS = ["U32", "I32", "U64", "I64", "U128", "I128", "U256", "I256"] as const;
const PLAIN = ["Void", "Bool", ...INTEGERS, "Timepoint", "Duration", "Bytes", "String", "Symbol", "Address"] as const;

/** Each built-in type, and the kind of value that it takes. */
const BUILT_IN = new Map<string, readonly [xdr.ScSpecTypeDef, xdr.ScVal["type"]?]>([
  ["val", [Def.scSpecTypeVal()]],
  ...PLAIN.map((name) => [name.toLowerCase(), [Def[`scSpecType${name}`](), `scv${name}`]] as const),
  ["muxed_address", [Def.scSpecTypeMuxedAddress(), "scvAddress"]],
]);

export const own = <T>(table: Record<string, T> | undefined, name: string): T | undefined =>
  table && Object.hasOwn(table, name) ? table[name] : undefined;
const byName = (fields: Fields) => Object.entries(fields).sort(([a], [b]) => (a < b ? -1 : 1));

/** A scripted contract's spec, and the conversions between its values and JavaScript's. */
export class ScriptSpec {
  readonly spec: Spec;

  constructor(readonly contract: ScriptedContract) {
    const entries = [...this.functionEntries(), ...this.typeEntries(), ...this.eventEntries()];
    this.spec = new Spec(entries.length > 0 ? entries : new Uint8Array());
  }

  function(name: string) {
    return own(this.contract.functions, name);
  }

  encode(value: unknown, type: ContractType): xdr.ScVal {
    return xdr.ScVal.is(value) ? value : this.spec.nativeToScVal(value, this.definition(type));
  }

  /** Throws if the value is not of the type. A `val` stays an ScVal. */
  decode(value: xdr.ScVal, type: ContractType): unknown {
    const items = value.type === "scvVec" ? value.vec : null;
    const entries = value.type === "scvMap" ? value.map : null;
    const each = (values: xdr.ScVal[], types: ContractType[]) =>
      values.map((item, i) => this.decode(item, types[i] ?? ""));
    if (typeof type === "string") {
      if (type === "val") return value;
      const isMuxed = value.type === "scvAddress" && demux(value.address) !== undefined;
      if (BUILT_IN.get(type)?.[1] === value.type && (!isMuxed || type === "muxed_address")) return toNative(value);
      const fields = own(this.contract.structs, type);
      if (fields && entries?.length === Object.keys(fields).length) {
        const names = entries.map(({ key }) => String(this.decode(key, "symbol")));
        return Object.fromEntries(
          entries.map(({ val }, i) => [names[i], this.decode(val, own(fields, names[i] ?? "") ?? "")]),
        );
      }
      const [first, ...rest] = items ?? [];
      const tag = first?.type === "scvSymbol" ? first.sym.toString() : "";
      const types = own(own(this.contract.unions, type), tag);
      if (types?.length === rest.length) return { tag, values: each(rest, types) };
    } else if ("option" in type) {
      return value.type === "scvVoid" ? undefined : this.decode(value, type.option);
    } else if ("vec" in type) {
      if (items) return items.map((item) => this.decode(item, type.vec));
    } else if ("tuple" in type) {
      if (items?.length === type.tuple.length) return each(items, type.tuple);
    } else if ("map" in type) {
      if (entries) return entries.map(({ key, val }) => each([key, val], type.map));
    } else if (value.type === "scvBytes" && value.bytes.value.length === type.bytesN) {
      return value.bytes.value;
    }
    throw new TypeError(`${value.type} is not a ${JSON.stringify(type)}`);
  }

  event(name: string, params: Record<string, unknown>): { topics: xdr.ScVal[]; data: xdr.ScVal } {
    const declared = own(this.contract.events, name);
    if (!declared) throw new TypeError(`the contract declares no event ${name}`);
    const encode = (fields: Fields = {}) =>
      Object.fromEntries(Object.entries(fields).map(([field, type]) => [field, this.encode(params[field], type)]));
    const topics = [...declared.prefix.map(symbol), ...Object.values(encode(declared.topics))];
    const data = encode(declared.data);
    if (declared.format === "single") return { topics, data: Object.values(data)[0] ?? xdr.ScVal.scvVoid() };
    return { topics, data: declared.format === "vec" ? xdr.ScVal.scvVec(Object.values(data)) : struct(data) };
  }

  private definition(type: ContractType): xdr.ScSpecTypeDef {
    if (typeof type === "string") {
      const builtIn = BUILT_IN.get(type);
      if (builtIn) return builtIn[0];
      if (own(this.contract.structs, type) ?? own(this.contract.unions, type)) {
        return Def.scSpecTypeUdt(new xdr.ScSpecTypeUdt({ name: type }));
      }
      throw new InputError("unknown_type", `The contract uses the type "${type}", which it does not define`, {
        hint: `Add it to structs or unions, or use one of: ${[...BUILT_IN.keys()].join(", ")}.`,
      });
    }
    if ("vec" in type) return Def.scSpecTypeVec(new xdr.ScSpecTypeVec({ elementType: this.definition(type.vec) }));
    if ("option" in type)
      return Def.scSpecTypeOption(new xdr.ScSpecTypeOption({ valueType: this.definition(type.option) }));
    if ("bytesN" in type) return Def.scSpecTypeBytesN(new xdr.ScSpecTypeBytesN({ n: type.bytesN }));
    if ("tuple" in type) {
      return Def.scSpecTypeTuple(
        new xdr.ScSpecTypeTuple({ valueTypes: type.tuple.map((item) => this.definition(item)) }),
      );
    }
    const [key, value] = type.map;
    return Def.scSpecTypeMap(
      new xdr.ScSpecTypeMap({ keyType: this.definition(key), valueType: this.definition(value) }),
    );
  }

  private params(fields: [string, ContractType][]) {
    return fields.map(([name, type]) => ({ doc: "", name, type: this.definition(type) }));
  }

  private functionEntries(): xdr.ScSpecEntry[] {
    return Object.entries(this.contract.functions).map(([name, fn]) => {
      const inputs = this.params(Object.entries(fn.inputs ?? {})).map((input) => new xdr.ScSpecFunctionInputV0(input));
      const outputs = fn.output ? [this.definition(fn.output)] : [];
      return xdr.ScSpecEntry.scSpecEntryFunctionV0(new xdr.ScSpecFunctionV0({ doc: "", name, inputs, outputs }));
    });
  }

  private typeEntries(): xdr.ScSpecEntry[] {
    const { structs = {}, unions = {}, errors } = this.contract;
    const { ScSpecEntry: Entry, ScSpecUdtUnionCaseV0: Case } = xdr;
    const entries: xdr.ScSpecEntry[] = Object.entries(structs).map(([name, members]) => {
      const fields = this.params(byName(members)).map((field) => new xdr.ScSpecUdtStructFieldV0(field));
      return Entry.scSpecEntryUdtStructV0(new xdr.ScSpecUdtStructV0({ doc: "", lib: "", name, fields }));
    });
    for (const [union, members] of Object.entries(unions)) {
      const cases = Object.entries(members).map(([name, types]) => {
        const type = types.map((each) => this.definition(each));
        return type.length > 0
          ? Case.scSpecUdtUnionCaseTupleV0(new xdr.ScSpecUdtUnionCaseTupleV0({ doc: "", name, type }))
          : Case.scSpecUdtUnionCaseVoidV0(new xdr.ScSpecUdtUnionCaseVoidV0({ doc: "", name }));
      });
      entries.push(Entry.scSpecEntryUdtUnionV0(new xdr.ScSpecUdtUnionV0({ doc: "", lib: "", name: union, cases })));
    }
    if (errors) {
      const cases = Object.entries(errors).map(
        ([name, value]) => new xdr.ScSpecUdtErrorEnumCaseV0({ doc: "", name, value }),
      );
      entries.push(
        Entry.scSpecEntryUdtErrorEnumV0(new xdr.ScSpecUdtErrorEnumV0({ doc: "", lib: "", name: "Error", cases })),
      );
    }
    return entries;
  }

  private eventEntries(): xdr.ScSpecEntry[] {
    const { ScSpecEventDataFormat: Format, ScSpecEventParamLocationV0: Location } = xdr;
    const formats = {
      map: Format.scSpecEventDataFormatMap,
      vec: Format.scSpecEventDataFormatVec,
      single: Format.scSpecEventDataFormatSingleValue,
    };
    const located = (fields: Fields | undefined, location: xdr.ScSpecEventParamLocationV0) =>
      this.params(Object.entries(fields ?? {})).map((param) => new xdr.ScSpecEventParamV0({ ...param, location }));
    return Object.entries(this.contract.events ?? {}).map(([name, { prefix, topics, data, format = "map" }]) => {
      const params = [
        ...located(topics, Location.scSpecEventParamLocationTopicList),
        ...located(data, Location.scSpecEventParamLocationData),
      ];
      const event = { doc: "", lib: "", name, prefixTopics: prefix, params, dataFormat: formats[format] };
      return xdr.ScSpecEntry.scSpecEntryEventV0(new xdr.ScSpecEventV0(event));
    });
  }
}

const specs = new WeakMap<ScriptedContract, ScriptSpec>();

export function specOf(contract: ScriptedContract): ScriptSpec {
  return getOrAdd(specs, contract, () => new ScriptSpec(contract));
}

/**
 * Declares a contract for the scripted host, and checks its types.
 *
 * @example
 * const greeter = defineContract({
 *   functions: { greet: { inputs: { name: "string" }, output: "string", run: (_env, name: string) => `Hello, ${name}` } },
 * });
 */
export function defineContract(contract: ScriptedContract): ScriptedContract {
  return specOf(contract).contract;
}
