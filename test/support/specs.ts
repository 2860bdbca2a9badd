import { ScSpecEntry } from "@stellar/stellar-sdk/xdr";

export const udt = (name) => ({ udt: { name } });
export const option = (value_type) => ({ option: { value_type } });
export const vec = (element_type) => ({ vec: { element_type } });
export const map = (key_type, value_type) => ({ map: { key_type, value_type } });
export const tuple = (...value_types) => ({ tuple: { value_types } });

const fields = (types) => Object.entries(types).map(([name, type]) => ({ doc: "", name, type }));
const numbered = (name, cases) => ({
  doc: "",
  lib: "",
  name,
  cases: Object.entries(cases).map(([name, value]) => ({ doc: "", name, value })),
});

/** Spec entries in XDR-JSON. */
export const declare = {
  function: (name, inputs, ...outputs) => ({ function_v0: { doc: "", name, inputs: fields(inputs), outputs } }),
  struct: (name, types) => ({ udt_struct_v0: { doc: "", lib: "", name, fields: fields(types) } }),
  enum: (name, cases) => ({ udt_enum_v0: numbered(name, cases) }),
  errors: (name, cases) => ({ udt_error_enum_v0: numbered(name, cases) }),
  union: (name, cases) => ({
    udt_union_v0: {
      doc: "",
      lib: "",
      name,
      cases: Object.entries(cases).map(([name, type]) =>
        type.length > 0 ? { tuple_v0: { doc: "", name, type } } : { void_v0: { doc: "", name } },
      ),
    },
  }),
  event: (name, prefix_topics, topics, data_format, data) => ({
    event_v0: {
      doc: "",
      lib: "",
      name,
      prefix_topics,
      params: [
        ...fields(topics).map((field) => ({ ...field, location: "topic_list" })),
        ...fields(data).map((field) => ({ ...field, location: "data" })),
      ],
      data_format,
    },
  }),
};

export function specSection(entries) {
  return Buffer.concat(entries.map((entry) => ScSpecEntry.fromJson(entry).toXdr()));
}

/** A Wasm module that holds nothing but its spec. */
export function wasmDeclaring(entries) {
  const body = Buffer.concat([Buffer.from("\x0econtractspecv0"), specSection(entries)]);
  const size = [(body.length & 127) | 128, ((body.length >> 7) & 127) | 128, body.length >> 14];
  return Buffer.concat([Buffer.from([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, 0, ...size]), body]);
}

/** ScVals back to back, and where each starts. */
export function packScVals(scVals) {
  const parts = scVals.map((scVal) => Buffer.from(scVal.toXdr()));
  const offsets = parts.map((_, index) => Buffer.concat(parts.slice(0, index)).length);
  return { bytes: Buffer.concat(parts), offsets };
}
