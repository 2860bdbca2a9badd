import { ScType } from "../../chain/xdr/scval.js";
import { viewOf } from "../../chain/xdr/walk.js";
import { BytesMap } from "./bytes-map.js";

/** Names that are recognised in XDR without making a string of it. */
export class NameIndex {
  private readonly names = new BytesMap<string>();

  constructor(names: Iterable<string>) {
    for (const name of names) this.names.ensure(Buffer.from(name), () => name);
  }

  /** The name that the XDR string at `at` spells, if it is one of them. */
  at(bytes: Buffer, at: number): string | undefined {
    return this.names.get(bytes, at + 4, viewOf(bytes).getInt32(at));
  }

  /** The same for an ScVal, which may be a Symbol or a String. */
  inScVal(bytes: Buffer, at = -1): string | undefined {
    const type = at < 0 ? undefined : bytes[at + 3];
    return type === ScType.symbol || type === ScType.string ? this.at(bytes, at + 4) : undefined;
  }
}
