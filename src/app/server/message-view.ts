import { amountsOf } from "../../notify/format/amounts.js";
import { MATCH } from "../../notify/outbox/message.js";
import type { StoredMessage } from "../../store/notify/outbox-history.js";
import type { DesiredState } from "../engine/resources/desired-state.js";

/** What a webhook would get, with its place in the outbox and, for a match, its amounts as people read them. */
export function messageView(
  { config, resources }: DesiredState,
  { seq, id, network, type, stream, body }: StoredMessage,
) {
  const view = { seq, id, network, ...JSON.parse(body) };
  if (type !== MATCH) return view;
  const decimals = resources.monitors.find((monitor) => monitor.id === stream)?.decimals;
  return { ...view, amounts: amountsOf(view.data.occurrence, config.networks[network]?.passphrase ?? "", decimals) };
}
