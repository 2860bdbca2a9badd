// A monitor as the form holds it, and the way there and back.
import { addressesIn, addressIn, assetIn, wordsIn } from "./pasted.js";

/** A monitor's definition. One that is set aside may lack what the schema promises, so nothing is taken for granted. */
export type Definition = Record<string, unknown>;

/** Everything is text as it was typed, so that nothing is lost on the way through storage. */
export const EMPTY = {
  id: "",
  network: "",
  watch: "contract",
  contract: "",
  parties: "",
  list: "",
  newList: "",
  listed: "",
  events: "",
  functions: "",
  direction: "both",
  assets: "",
  where: "",
  alert: "match",
  absentFor: "",
  count: "",
  within: "",
  by: "",
  startLedger: "",
  read: "balance",
  holder: "",
  asset: "",
  functionName: "",
  args: "",
  key: "",
  when: "",
  everyLedgers: "",
  severity: "",
  notify: "",
};

export type Draft = typeof EMPTY;

/** What a part of the form is given. */
export interface Editing {
  readonly draft: Draft;
  readonly change: (fields: Partial<Draft>) => void;
  /** The `value` and `onChange` of one field. */
  readonly bind: (key: keyof Draft) => { value: string; onChange: (value: string) => void };
}

const textOf = (value: unknown) => (typeof value === "string" || typeof value === "number" ? String(value) : "");
const listText = (value: unknown) => (Array.isArray(value) ? value.join(", ") : "");
const jsonText = (value: unknown) => JSON.stringify(value) ?? "";
const same = (a: unknown, b: unknown) => jsonText(a) === jsonText(b);

export function draftOf(monitor: Definition): Draft {
  const [select, rate, read] = [monitor.select, monitor.rate, monitor.read].map((part) => Object(part));
  const addresses = listText(select.addresses);
  const isPayments = select.payments === true;
  return {
    ...EMPTY,
    id: textOf(monitor.id),
    network: textOf(monitor.network),
    watch: monitor.read ? "read" : isPayments ? "payments" : "contract",
    contract: textOf(read.contractId ?? read.ttl) || (isPayments ? "" : addresses),
    parties: isPayments ? addresses : "",
    list: textOf(select.addresses?.list),
    events: listText(select.events),
    functions: listText(select.functions),
    direction: textOf(select.direction) || "both",
    assets: listText(select.assets),
    where: textOf(monitor.where),
    alert: ["absentFor", "rate"].find((key) => monitor[key] !== undefined) ?? "match",
    absentFor: textOf(monitor.absentFor),
    count: textOf(rate.count),
    within: textOf(rate.within),
    by: textOf(rate.by),
    startLedger: textOf(monitor.startLedger),
    read: ["functionName", "key", "ttl"].find((key) => key in read) ?? "balance",
    holder: textOf(read.balance),
    asset: textOf(read.asset),
    functionName: textOf(read.functionName),
    args: jsonText(read.args),
    key: jsonText(read.key),
    when: textOf(monitor.when),
    everyLedgers: textOf(monitor.everyLedgers),
    severity: textOf(monitor.severity),
    notify: listText(monitor.notify),
  };
}

const given = (text: string) => text.trim() || undefined;
const some = (items: string[]) => (items.length > 0 ? items : undefined);
/** Anything else is sent as it is, for the daemon to name the mistake. */
const wholeNumber = (text: string) => (/^\s*\d[\d,]*\s*$/.test(text) ? Number(text.replaceAll(",", "")) : given(text));

/** A bare word such as `Admin` is taken as text. */
function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return given(text);
  }
}

function readOf({ read, contract, holder, asset, functionName, args, key }: Draft) {
  const contractId = addressIn(contract);
  if (read === "functionName") return { contractId, functionName: functionName.trim(), args: jsonIn(args) };
  if (read === "key") return { contractId, key: jsonIn(key) };
  return read === "ttl" ? { ttl: contractId } : { balance: addressIn(holder), asset: given(assetIn(asset)) };
}

function selectOf({ watch, list, contract, parties, events, functions, direction, assets }: Draft): Definition {
  const addresses = list ? { list } : some(addressesIn(watch === "payments" ? parties : contract));
  if (watch !== "payments") return { addresses, events: some(wordsIn(events)), functions: some(wordsIn(functions)) };
  return {
    payments: true,
    addresses,
    direction: direction === "both" ? undefined : direction,
    assets: some(wordsIn(assets).map(assetIn)),
  };
}

/** Has every key that the form knows, those that are not set too. */
function fieldsOf(draft: Draft): Definition {
  const isRead = draft.watch === "read";
  const alert = isRead ? "read" : draft.alert;
  const rate = { count: wholeNumber(draft.count), within: draft.within.trim(), by: given(draft.by) };
  return {
    id: given(draft.id),
    network: draft.network,
    select: isRead ? undefined : selectOf(draft),
    where: isRead ? undefined : given(draft.where),
    startLedger: alert === "match" ? wholeNumber(draft.startLedger) : undefined,
    absentFor: alert === "absentFor" ? draft.absentFor.trim() : undefined,
    rate: alert === "rate" ? rate : undefined,
    read: isRead ? readOf(draft) : undefined,
    when: isRead ? given(draft.when) : undefined,
    everyLedgers: isRead ? wholeNumber(draft.everyLedgers) : undefined,
    severity: given(draft.severity),
    notify: wordsIn(draft.notify),
  };
}

export function changedKeys<Fields extends Definition>(before: Fields, after: Fields): (keyof Fields & string)[] {
  return Object.keys({ ...before, ...after }).filter((key) => !same(before[key], after[key]));
}

/** `base`, with each value that differs between `before` and `after`. */
export function patched<Fields extends Definition>(base: Fields, before: Fields, after: Fields): Fields {
  return { ...base, ...Object.fromEntries(changedKeys(before, after).map((key) => [key, after[key]])) };
}

/** An edit touches only what was changed in the form. All else stays as `base` has it, known to the form or not. */
export function definitionOf(draft: Draft, base?: Definition): Definition {
  const fields = fieldsOf(draft);
  if (!base) return fields;
  const untouched = draftOf(base);
  const before = fieldsOf(untouched);
  const edited = patched(base, before, fields);
  if (draft.watch !== untouched.watch || same(before.select, fields.select)) return edited;
  return { ...edited, select: patched(Object(base.select), Object(before.select), Object(fields.select)) };
}

const DEFAULTS: Definition = { includeFailed: false, addressFormat: "strkey", maxBacklog: 100_000 };

/** The settings that saving keeps and the form does not show. */
export function unshownKeys(draft: Draft, base: Definition): string[] {
  const [whole, shown] = [definitionOf(draft, base), fieldsOf(draft)];
  const beyond = (all: Definition, known: Definition) =>
    Object.keys(all).filter((key) => !(key in known) && !same(all[key], DEFAULTS[key]));
  return [...beyond(whole, shown), ...beyond(Object(whole.select), Object(shown.select)).map((key) => `select.${key}`)];
}
