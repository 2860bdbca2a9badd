import { messageOf, type SiderealError } from "../../../base/errors.js";
import { baseAddress, parseAddress } from "../../xdr/address.js";
import { badLine, type LinePlace } from "./lines.js";

const DECIMALS = 7;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i;

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** One JSON object of a line. Keys match in any letter case, and every error names the file, the line and the field. */
export class Fields {
  private readonly values = new Map<string, unknown>();

  constructor(
    value: unknown,
    private readonly place: LinePlace,
    private readonly path = "",
  ) {
    if (!isObject(value)) throw badLine(place, `${path.slice(0, -1) || "a line"} must be one JSON object`);
    for (const [key, item] of Object.entries(value)) {
      const trimmed: unknown = typeof item === "string" ? item.trim() : item;
      if (trimmed !== null && trimmed !== "") this.values.set(key.trim().toLowerCase(), trimmed);
    }
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  text(key: string): string {
    const value = this.get(key);
    if (typeof value !== "string") throw this.invalid(key, "a string");
    return value;
  }

  flag(key: string): boolean {
    const text = String(this.get(key)).toLowerCase();
    if (text !== "true" && text !== "false") throw this.invalid(key, "true or false");
    return text === "true";
  }

  sequence(key: string): number {
    const text = String(this.get(key));
    if (!/^\d{1,10}$/.test(text) || Number(text) >= 2 ** 32) throw this.invalid(key, "a ledger number");
    return Number(text);
  }

  /** Unix seconds. The chain knows only UTC, so a time without a zone is in it. */
  time(key: string): number {
    const text = String(this.get(key));
    if (/^\d{1,10}$/.test(text)) return Number(text);
    const [, day, time, zone = "Z"] = ISO_TIME.exec(text) ?? [];
    // Date would take 30 February for a day in March.
    const isDay = day && new Date(day).getUTCDate() === Number(day.slice(-2));
    const ms = isDay ? Date.parse(`${day} ${time} ${zone}`) : Number.NaN;
    if (Number.isNaN(ms)) throw this.invalid(key, "an ISO 8601 time or Unix seconds");
    return Math.floor(ms / 1000);
  }

  /** Whole units as stroops. A JSON number is refused, since parsing may already have rounded it. */
  amount(key: string): bigint {
    const value = this.get(key);
    const parts = typeof value === "string" && /^\+?(?=\.?\d)(\d{0,32})(?:\.(\d{0,7})0{0,32})?$/.exec(value);
    if (!parts)
      throw this.invalid(key, `a decimal string such as "12.5", with no minus and up to ${DECIMALS} decimals`);
    return BigInt(`${parts[1]}${(parts[2] ?? "").padEnd(DECIMALS, "0")}`);
  }

  /** An M address gives its G form. */
  address(key: string): string {
    return this.parsedAddress(key, this.text(key));
  }

  /** `native` or `CODE:ISSUER`, from that text, from `XLM`, or from Horizon's three fields. */
  asset(key: string): string {
    const value = this.get(key);
    let text = value;
    if (isObject(value)) {
      const asset = new Fields(value, this.place, `${this.path}${key}.`);
      const issued = asset.has("asset_issuer") || asset.text("asset_type").toLowerCase() !== "native";
      text = issued ? `${asset.text("asset_code")}:${asset.address("asset_issuer")}` : "native";
    }
    if (typeof text === "string" && /^(native|xlm)$/i.test(text)) return "native";
    const [, code, issuer] = (typeof text === "string" && /^([a-z\d]{1,12}):(G\w+)$/i.exec(text)) || [];
    if (!issuer) throw this.invalid(key, "native, or a code of 1 to 12 letters and digits with its issuer");
    return `${code}:${this.parsedAddress(key, issuer)}`;
  }

  list(key: string): Fields[] {
    const items = this.get(key);
    if (!Array.isArray(items)) throw this.invalid(key, "a list");
    return items.map((item, index) => new Fields(item, this.place, `${this.path}${key}[${index}].`));
  }

  invalid(key: string, expected: string): SiderealError {
    const value = this.get(key);
    if (value === undefined) return badLine(this.place, `${this.path}${key} is missing; it must be ${expected}`);
    // Cut short of the length of a secret key.
    const shown = typeof value === "object" ? "" : `, not ${JSON.stringify(value).replace(/(?<=^.{32}).+/s, "…")}`;
    return badLine(this.place, `${this.path}${key} must be ${expected}${shown}`);
  }

  private get(key: string): unknown {
    return this.values.get(key.toLowerCase());
  }

  private parsedAddress(key: string, text: string): string {
    const address = text.toUpperCase();
    try {
      parseAddress(address);
    } catch (error) {
      throw badLine(this.place, `${this.path}${key}: ${messageOf(error)}`);
    }
    return baseAddress(address);
  }
}
