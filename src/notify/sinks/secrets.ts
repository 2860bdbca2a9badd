import { unescape } from "node:querystring";
import { printable } from "../../base/printable.js";
import { clip } from "../format/digest.js";

/** Every other setting is secret, those of a sink type that an embedding program adds too. */
export const SHOWN_SETTINGS: ReadonlySet<string> = new Set([
  "type",
  "maxAttempts",
  "retryMs",
  "template",
  "format",
  "chatId",
  "topicId",
  "port",
  "tls",
  "from",
  "to",
]);

const MAX_REASON = 300;
/** Anything shorter is as likely to be a word, such as the `api` or `webhook` of a path. */
const TOKEN_LENGTH = 8;

/** Makes a service's words fit to store and show: one short line with no secret in it. */
export type Scrub = (text: string) => string;

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** A service may quote a secret whole, in part, or with its punctuation spelt another way. */
function spellingsOf(secret: string): string[] {
  const parts = secret.split(/[\s/?&=:;,@]/).filter((part) => part.length >= 4);
  const decoded = [secret, ...parts].map((part) => unescape(part));
  const pieces = decoded.flatMap((part) => part.split(/[^a-z\d]+/i)).filter((piece) => piece.length >= TOKEN_LENGTH);
  return [secret, ...parts, ...decoded, ...pieces];
}

function patternOf(secret: string): RegExp {
  const literal = secret.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(secret.length >= TOKEN_LENGTH ? literal : `(?<![\\w.])${literal}(?!\\w|\\.\\w)`, "g");
}

/** @param encoded Other forms in which the sink sends its secrets. */
export function scrubberFor(settings: object, encoded: readonly string[] = []): Scrub {
  // An embedding program may give a URL as an object, which JSON turns into its text.
  const entries = Object.entries(JSON.parse(JSON.stringify(settings)) as object);
  const hidden = entries.flatMap(([key, value]) => (SHOWN_SETTINGS.has(key) ? [] : stringsIn(value)));
  const secrets = new Set([...hidden.flatMap(spellingsOf), ...encoded].filter((secret) => secret.trim() !== ""));
  const patterns = [...secrets].sort((a, b) => b.length - a.length).map(patternOf);
  return (text) => {
    const withoutUrls = text.replace(/\b[a-z]{1,12}:\/\/\S+/gi, "…");
    const scrubbed = patterns.reduce((rest, pattern) => rest.replace(pattern, "…"), withoutUrls);
    return clip(printable(scrubbed.replace(/\s+/g, " ").trim()), MAX_REASON);
  };
}
