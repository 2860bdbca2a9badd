import type { ComponentChildren } from "preact";
import type { MatchSummary, Occurrence } from "../../api/types.js";
import { formatCount } from "../../format/amount.js";
import { abbreviate, clip, isAddress } from "../../format/text.js";
import { Id } from "../../ui/id.js";

/** An integer of 256 bits has 78 digits, and is never cut. */
const MAX_VALUE = 80;
export const MAX_NAME = 40;

export const KIND_NAMES: Record<Occurrence["kind"], string> = {
  event: "event",
  function_call: "call",
  operation: "operation",
  payment: "payment",
};

/** An address within other text, such as an asset's issuer, is shortened too. The JSON has it whole. */
function shown(value: string) {
  if (isAddress(value)) return <Id value={value} />;
  return clip(
    value.replace(/\b[A-Z2-7]{56,69}\b/g, (word) => (isAddress(word) ? abbreviate(word) : word)),
    MAX_VALUE,
  );
}

/** Lays out what the daemon has worded: the parties and the token, the rest, and where on the chain it is. */
export function MatchFields({ occurrence: { block, tx }, summary }: { occurrence: Occurrence; summary: MatchSummary }) {
  const { from, to, token, error, fields } = summary;
  const pairs: [string, ComponentChildren][] = [
    ["from", from === null ? null : shown(from)],
    ["to", to === null ? null : shown(to)],
    ["token", token && shown(token.asset ?? token.contract)],
    ["error", error && shown(error)],
    ...fields.map(({ label, value }): [string, ComponentChildren] => [label, shown(value)]),
    ["ledger", formatCount(block.number)],
    ["tx", <Id key="tx" value={tx.hash} />],
  ];
  return (
    <dl class="args">
      {pairs.map(
        ([label, value], index) =>
          value !== null && (
            <div key={index}>
              <dt>{clip(label, MAX_NAME)}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
