import { useState } from "preact/hooks";
import type { Match, Occurrence } from "../../api/types.js";
import { clip, isAddress, printableLines } from "../../format/text.js";
import { Badge } from "../../ui/badge.js";
import { Icon } from "../../ui/icon.js";
import { Id } from "../../ui/id.js";
import { Time } from "../../ui/time.js";

/** An integer of 256 bits has 78 digits, and is never cut. */
const MAX_VALUE = 80;
const MAX_NAME = 40;
const MAX_ARGS = 6;

export interface Sighting {
  readonly occurrence: Occurrence;
  /** Arguments in whole units, where the daemon knows their decimals. */
  readonly amounts: Record<string, string>;
  readonly monitor?: string;
}

export function sightingOf({ data, amounts }: Match): Sighting {
  return { ...data, amounts };
}

function Value({ value }: { value: unknown }) {
  if (typeof value === "string" && isAddress(value)) return <Id value={value} />;
  return <>{clip(typeof value === "string" ? value : JSON.stringify(value), MAX_VALUE)}</>;
}

/** A transfer's event carries the memo as `to_muxed_id`. A number there may be a muxed account's id instead. */
function splitMemo({ args, tx }: Occurrence): { args: Occurrence["args"]; memo: unknown; isHex: boolean } {
  const { to_muxed_id: id, to_muxed_id_type: type, to_muxed_id_encoding: encoding, ...rest } = args;
  const memo = tx.memo?.value ?? (type === "text" ? id : undefined);
  return { args: id === memo ? rest : args, memo, isHex: (tx.memo?.encoding ?? encoding) === "hex" };
}

function MatchRow({ occurrence, amounts, monitor }: Sighting) {
  const [open, setOpen] = useState(false);
  const { name, block, tx } = occurrence;
  const scaled = new Map(Object.entries(amounts));
  const [headline] = scaled;
  const { args, memo, isHex } = splitMemo(occurrence);
  const given = Object.entries(args).filter(
    ([key, value]) => value !== null && key !== headline?.[0] && !(headline && key === "asset" && value === "native"),
  );
  const shown: [string, unknown][] = given.slice(0, MAX_ARGS).map(([key, value]) => [key, scaled.get(key) ?? value]);
  if (given.length > MAX_ARGS) shown.push(["and", `${given.length - MAX_ARGS} more`]);
  if (memo) shown.push([isHex ? "memo (hex)" : "memo", memo]);
  return (
    <li class="match">
      <Time ms={block.timestamp * 1000} />
      <div class="match-name">
        <bdi class="strong">{clip(name, MAX_NAME) || "unnamed"}</bdi>
        {monitor && <small class="muted">{monitor}</small>}
      </div>
      <dl class="args">
        {shown.map(([key, value], index) => (
          <div key={index}>
            <dt>{clip(key, MAX_NAME)}</dt>
            <dd>
              <Value value={value} />
            </dd>
          </div>
        ))}
      </dl>
      <div class="match-end">
        {tx.status === "FAILED" && <Badge tone="bad">Failed</Badge>}
        {headline && (
          <span class="match-amount" title={headline[0]}>
            {headline[1]}
          </span>
        )}
        <button type="button" aria-label="Show as JSON" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Icon name="chevron" />
        </button>
      </div>
      {open && <pre tabIndex={0}>{printableLines(JSON.stringify(occurrence, null, 2))}</pre>}
    </li>
  );
}

export function MatchList({ sightings }: { sightings: readonly Sighting[] }) {
  return (
    <ol class="feed" aria-label="Matches">
      {sightings.map((sighting) => (
        <MatchRow key={`${sighting.monitor} ${sighting.occurrence.id}`} {...sighting} />
      ))}
    </ol>
  );
}
