import type { AlarmData } from "../outbox/message.js";
import { formatUnits, isInteger } from "./amounts.js";
import { clip } from "./clip.js";
import { field, lineOf, shortenAddresses, type Wording, withSeverity } from "./wording.js";

const MAX_KEY = 70;
const MAX_MESSAGE = 1_000;

/** @param decimals The monitor's, which scale an integer that it has read. */
export function alarmWording(data: AlarmData, resolved: boolean, decimals: number | undefined): Wording {
  const { monitor, condition, key, result, ledger, raisedIn, message } = data;
  // A resolution is nothing to wake up for, so a mail filter on the severity must not catch it.
  const severity = resolved ? undefined : data.severity;
  const subject = key === undefined ? "" : ` for ${clip(shortenAddresses(key), MAX_KEY)}`;
  const title = withSeverity(`${monitor}: ${resolved ? "RESOLVED" : "ALARM"}${subject}`, severity);

  const scaled = isInteger(result) && decimals !== undefined ? formatUnits(BigInt(result), decimals) : undefined;
  const amounts = isInteger(result) ? { result: scaled ?? `${result} (unscaled)` } : {};
  const details = [
    clip(message, MAX_MESSAGE),
    key !== undefined && field("key", key),
    result !== undefined && field("result", scaled ?? result),
    resolved && `raised in ledger: ${raisedIn}`,
    `ledger: ${ledger}`,
  ];
  return {
    title,
    severity,
    line: lineOf(`${title}: ${message}`, ledger),
    details: details.filter((detail) => detail !== false),
    values: { condition, key: key ?? null, result: result ?? null, amounts, ledger, raisedIn, message, resolved },
  };
}
