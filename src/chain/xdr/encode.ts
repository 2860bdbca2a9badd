import { type Address, addressToXdr } from "./address.js";
import { ScType } from "./scval.js";

export function words(...values: number[]): Buffer {
  const bytes = Buffer.allocUnsafe(values.length * 4);
  for (const [index, value] of values.entries()) bytes.writeInt32BE(value, index * 4);
  return bytes;
}

/** A Symbol or a String that holds ASCII. */
export function textScVal(type: number, value: string): Buffer {
  const padded = value.padEnd(Math.ceil(value.length / 4) * 4, "\0");
  return Buffer.concat([words(type, value.length), Buffer.from(padded, "latin1")]);
}

export function addressScVal(address: Address): Buffer {
  return Buffer.concat([words(ScType.address), addressToXdr(address)]);
}
