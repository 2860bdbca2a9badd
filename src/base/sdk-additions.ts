// What the network's XDR has and the Stellar SDK lacks. Importing this file adds it to the SDK's own types, for the whole
// process, so only the generator of our decoders and the sandbox do. test/host/schema.test.ts holds the result to the
// stellar-xdr crate. Delete from here whatever a newer SDK has.
import * as js from "@stellar/js-xdr";
import * as xdr from "@stellar/stellar-sdk/xdr";

type Codec = js.XdrType<unknown>;
type Case = ReturnType<typeof js.unionCase<string, number, js.UnionArm>>;
type EnumSchema = Codec & { name: string; nameByValue: Map<number, string> };
type UnionSchema = Codec & { name: string; switchOn: js.XdrType<number>; switchKey: string; cases: Case[] };

/** Every parent type holds the schema object itself, so it is that object which must learn the wider codec. */
function widen(schema: Codec, wider: Codec): void {
  Object.assign(schema, wider, { _read: wider._read.bind(wider), _write: wider._write.bind(wider) });
}

function addMembers(type: { schema: unknown }, members: Record<string, number>): void {
  const schema = type.schema as EnumSchema;
  const known = [...schema.nameByValue].map(([value, name]) => [name, value] as const);
  widen(schema, js.enumType(schema.name, { ...Object.fromEntries(known), ...members }) as Codec);
  const Member = type as unknown as new (name: string, value: number) => unknown;
  for (const [name, value] of Object.entries(members)) Object.assign(type, { [name]: new Member(name, value) });
}

/** An added arm's `value` is its plain XDR object, and not a class of the SDK's. */
function addArm<Value>(
  type: { schema: unknown; fromXdrObject(wire: never): Value },
  name: string,
  discriminant: number,
  field: string,
  payload: Codec,
): (value: object) => Value {
  const schema = type.schema as UnionSchema;
  const { switchOn, switchKey } = schema;
  // A test runner may load this file more than once over one copy of the SDK.
  const others = schema.cases.filter((known) => known.discriminant !== discriminant);
  const cases = [...others, js.unionCase(name, discriminant, js.field(field, payload))];
  widen(schema, js.union(schema.name, { switchOn, switchKey, cases }) as Codec);

  class Arm extends (type as unknown as new () => object) {
    readonly type = name;
    constructor(readonly value: unknown) {
      super();
    }
    toXdrObject() {
      return { [switchKey]: discriminant, [field]: this.value };
    }
  }
  const known = type.fromXdrObject.bind(type);
  type.fromXdrObject = (wire: Record<string, unknown>) =>
    wire[switchKey] === discriminant ? (new Arm(wire[field]) as Value) : known(wire as never);
  return (value) => new Arm(value) as Value;
}

function lengthenName(type: { schema: unknown }, maxLength: number): void {
  const { entries } = type.schema as { entries: [string, unknown][] };
  for (const entry of entries) if (entry[0] === "name") entry[1] = xdr.xdrString(maxLength);
}

// Protocol 30, CAP-84: a contract's address with an id, whose StrKey starts with W.
export interface MuxedContract {
  id: bigint;
  contractId: Uint8Array;
}
addMembers(xdr.ScAddressType, { scAddressTypeMuxedContract: 5 });
export const muxedContractAddress: (address: MuxedContract) => xdr.ScAddress = addArm(
  xdr.ScAddress,
  "scAddressTypeMuxedContract",
  5,
  "muxedContract",
  js.struct("MuxedContract", { id: js.uint64(), contractId: xdr.ContractId.schema }),
);

export function muxedContractOf(address: xdr.ScAddress): MuxedContract | undefined {
  const { type, value }: { type: string; value: unknown } = address;
  return type === "scAddressTypeMuxedContract" ? (value as MuxedContract) : undefined;
}

// Protocol 30, CAP-88: every header has its close time in milliseconds too.
addMembers(xdr.StellarValueType, { stellarValueSignedMs: 3, stellarValueEmptyTxSetMs: 4 });
export const signedMsValue: (value: {
  closeTimeMs: bigint;
  lcValueSignature: xdr.LedgerCloseValueSignatureWire;
}) => xdr.StellarValueExt = addArm(
  xdr.StellarValueExt,
  "stellarValueSignedMs",
  3,
  "signedMsValue",
  js.struct("StellarValueSignedMsValue", {
    closeTimeMs: js.uint64(),
    lcValueSignature: xdr.LedgerCloseValueSignature.schema,
  }),
);
export const proposedMsValue: (
  value: { closeTimeMs: bigint } & xdr.StellarValueProposedValueWire,
) => xdr.StellarValueExt = addArm(
  xdr.StellarValueExt,
  "stellarValueEmptyTxSetMs",
  4,
  "proposedMsValue",
  js.struct("StellarValueProposedMsValue", {
    closeTimeMs: js.uint64(),
    txSetHash: xdr.Hash.schema,
    previousLedgerHash: xdr.Hash.schema,
    previousLedgerVersion: js.uint32(),
    lcValueSignature: xdr.LedgerCloseValueSignature.schema,
  }),
);

// Protocol 30, CAP-87: the costs of ML-DSA signatures.
addMembers(xdr.ContractCostType, {
  mlDsa44DecodeVerifyingKey: 86,
  mlDsa65DecodeVerifyingKey: 87,
  mlDsa87DecodeVerifyingKey: 88,
  mlDsa44DecodeSignature: 89,
  mlDsa65DecodeSignature: 90,
  mlDsa87DecodeSignature: 91,
  verifyMlDsa44Sig: 92,
  verifyMlDsa65Sig: 93,
  verifyMlDsa87Sig: 94,
});

// Protocol 30: longer names for a spec's types and events.
for (const type of [
  xdr.ScSpecTypeUdt,
  xdr.ScSpecUdtStructV0,
  xdr.ScSpecUdtUnionV0,
  xdr.ScSpecUdtEnumV0,
  xdr.ScSpecUdtErrorEnumV0,
  xdr.ScSpecEventV0,
]) {
  lengthenName(type, 1024);
}
