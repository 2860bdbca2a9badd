import type { EventView } from "../../chain/ledger/views.js";
import { readScVal } from "../../chain/xdr/scval.js";
import type { AddressFormat, Args } from "../../chain/xdr/value.js";
import { paramOf } from "../specs/params.js";
import type { Param } from "../specs/spec.js";

const anyValues = (name: string) => paramOf({ name, type: { vec: { element_type: "val" } } });

export const rawEventParams: readonly Param[] = [anyValues("topics"), paramOf({ name: "data", type: "val" })];
export const rawCallParams: readonly Param[] = [anyValues("values")];

export function rawEventArgs({ bytes, topicsAt, dataAt }: EventView, format: AddressFormat): Args {
  return { topics: topicsAt.map((at) => readScVal(bytes, at, format)), data: readScVal(bytes, dataAt, format) };
}

export function rawCallArgs(bytes: Buffer, argsAt: readonly number[], format: AddressFormat): Args {
  return { values: argsAt.map((at) => readScVal(bytes, at, format)) };
}
