import type { Severity } from "../outbox/message.js";
import { clip } from "./clip.js";
import { asText, type Values } from "./template.js";

export const MAX_VALUE = 200;
const MAX_LINE = 300;

/** An alert in Sidereal's own words, not yet escaped. */
export interface Wording {
  readonly title: string;
  readonly line: string;
  /** The lines under the title. */
  readonly details: readonly string[];
  /** The severity that the title shows. */
  readonly severity?: Severity | undefined;
  /** What a template can name, beyond what every alert has. */
  readonly values: Values;
}

export const withSeverity = (title: string, severity: Severity | undefined) =>
  severity ? `[${severity}] ${title}` : title;

/** A mark belongs in the label, where text from the chain cannot imitate it and a cut cannot drop it. */
export const field = (label: string, value: unknown) => `${label}: ${clip(asText(value), MAX_VALUE)}`;

const clipLine = (text: string) => clip(text, MAX_LINE);

export function shortenAddresses(text: string): string {
  return text.replace(/\b([GCMWBL][A-Z2-7]{3})[A-Z2-7]{48,61}([A-Z2-7]{4})\b/g, "$1…$2");
}

export function lineOf(text: string, ledger: number): string {
  return `${clipLine(shortenAddresses(text))} (ledger ${ledger})`;
}
