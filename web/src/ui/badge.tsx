import type { ComponentChildren } from "preact";
import { sentence } from "../format/text.js";
import { Icon, type IconName } from "./icon.js";

export type Tone = "good" | "warn" | "bad" | "info" | "quiet";

const ICONS: Record<Tone, IconName> = { good: "check", warn: "alert", bad: "cross", info: "dots", quiet: "dash" };

/** A state in colour, shape and words, so that none of the three has to carry it alone. */
export function Badge({ tone, icon, children }: { tone: Tone; icon?: IconName; children: ComponentChildren }) {
  return (
    <span class={`badge ${tone}`}>
      <Icon name={icon ?? ICONS[tone]} />
      {children}
    </span>
  );
}

export function StateBadge<State extends string>({ state, tones }: { state: State; tones: Record<State, Tone> }) {
  return <Badge tone={tones[state]}>{sentence(state)}</Badge>;
}
