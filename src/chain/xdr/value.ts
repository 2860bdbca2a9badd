/** A decoded ScVal or XDR field. Integers of 64 bits and more are bigint; bytes are `0x` hex; addresses are StrKey. */
export type Value = null | boolean | number | bigint | string | readonly Value[] | { readonly [key: string]: Value };

export type Args = { readonly [name: string]: Value };

export type AddressFormat = "strkey" | "hex";
