import type { Occurrence } from "../../decode/occurrence.js";
import { amountsOf, type Decimals } from "../../notify/format/amounts.js";
import { matchSummary } from "../../notify/format/match-summary.js";
import { MATCH } from "../../notify/outbox/message.js";
import type { StoredMessage } from "../../store/notify/outbox-history.js";
import type { Daemon } from "../engine/daemon.js";

/** An occurrence as people read it, by the code that words it for the sinks. */
export function worded(occurrence: Occurrence, passphrase: string, decimals: Decimals | undefined) {
  return {
    amounts: amountsOf(occurrence, passphrase, decimals),
    summary: matchSummary(occurrence, passphrase, decimals),
  };
}

/** The wording of a stored match. Tokens that `daemon.sinks.learnDecimals` has not been given go unscaled. */
export function wordedMatch(
  { desired, sinks }: Daemon,
  network: string,
  { monitor, occurrence }: { monitor: string; occurrence: Occurrence },
) {
  const passphrase = desired.config.networks[network]?.passphrase ?? "";
  return worded(occurrence, passphrase, sinks.decimalsOf(monitor, network, occurrence));
}

/** What a webhook would get, with its place in the outbox and, for a match, its wording. */
export function messageView(daemon: Daemon, { seq, id, network, type, body }: StoredMessage) {
  const view = { seq, id, network, ...JSON.parse(body) };
  return type === MATCH ? { ...view, ...wordedMatch(daemon, network, view.data) } : view;
}
