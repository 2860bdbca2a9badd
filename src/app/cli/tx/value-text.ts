// Values from the chain as parts of a page. Whoever sent the transaction chose them, and may want them to mislead.
import { printable } from "../../../base/printable.js";
import type { Value } from "../../../chain/xdr/value.js";
import { clip } from "../../../notify/format/clip.js";

const MAX_VALUE = 400;
const MAX_NAME = 80;

/** Addresses, assets and bytes, which are copied from the page and cannot be taken for anything else. */
const BARE = /^(([A-Za-z0-9]{1,12}:)?[GCMWBL][A-Z2-7]{55,68}|0x[0-9a-f]*|native)$/;
/**
 * Blanks could push text to the start of a wrapped line, or space it as the page spaces its own labels. Piled-up
 * accents draw over the lines around them.
 */
const LAYOUT = /(?<= ) |(?! )[\p{Zs}\p{Cf}\p{Default_Ignorable_Code_Point}\u2800]|(?<=\p{M}{2})\p{M}/gu;

const spelt = (text: string) =>
  text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** On one line, with nothing that steers a terminal or hides. */
export function inert(text: string): string {
  return printable(text).replace(LAYOUT, spelt);
}

export function quoted(text: string, room = MAX_VALUE): string {
  return inert(JSON.stringify(clip(text, room)));
}

/** A function's, a field's or an error's name. A call that fails can have any bytes for one. */
export function nameText(name: string): string {
  return /^\w+$/.test(name) ? clip(name, MAX_NAME) : quoted(name, MAX_NAME);
}

const isList = (value: Value): value is readonly Value[] => Array.isArray(value);

/** Items are shown while there is room, and the others are counted. */
function itemsText<Item>(items: readonly Item[], room: number, show: (item: Item, room: number) => string): string {
  const shown: string[] = [];
  let left = room;
  for (const item of items) {
    if (left <= 0) break;
    const text = show(item, left);
    shown.push(text);
    left -= text.length + 2;
  }
  return [...shown, ...(shown.length < items.length ? [`… ${items.length - shown.length} more`] : [])].join(", ");
}

/** Cut to about `room` characters, but never inside an address or a number. */
export function valueText(value: Value, room = MAX_VALUE): string {
  if (typeof value === "string") {
    const most = Math.max(room, MAX_NAME);
    return BARE.test(value) ? clip(value, most) : quoted(value, most);
  }
  if (value === null || typeof value !== "object") return `${value}`;
  // Each level of nesting takes room too, for the count with which it may have to end.
  const inner = room - 16;
  if (isList(value)) return `[${itemsText(value, inner, valueText)}]`;
  return `{${itemsText(Object.entries(value), inner, ([key, field], left) => `${nameText(key)}: ${valueText(field, left - key.length)}`)}}`;
}
