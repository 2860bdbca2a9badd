import { unescape } from "node:querystring";
import { printable } from "../../base/printable.js";
import { clip } from "./clip.js";

const MAX_REASON = 300;
/** Anything shorter is as likely to be a word, such as the `api` or `webhook` of a path. */
const TOKEN_LENGTH = 8;

/** Makes a service's words fit to store and show: one short line with no secret in it. */
export type Scrub = (text: string) => string;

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

/** @param encoded Other forms in which the secrets are sent, which are looked for only as a whole. */
export function scrubberOf(secrets: readonly string[], encoded: readonly string[]): Scrub {
  const spellings = new Set([...secrets.flatMap(spellingsOf), ...encoded].filter((text) => text.trim() !== ""));
  const patterns = [...spellings].sort((a, b) => b.length - a.length).map(patternOf);
  return (text) => {
    const withoutUrls = text.replace(/\b[a-z]{1,12}:\/\/\S+/gi, "…");
    const scrubbed = patterns.reduce((rest, pattern) => rest.replace(pattern, "…"), withoutUrls);
    return clip(printable(scrubbed.replace(/\s+/g, " ").trim()), MAX_REASON);
  };
}
