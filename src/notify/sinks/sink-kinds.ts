import { discord } from "./discord.js";
import { email } from "./email.js";
import { file } from "./file.js";
import { pagerduty } from "./pagerduty.js";
import type { SinkKind } from "./sink-kind.js";
import { slack } from "./slack.js";
import { stdout } from "./stdout.js";
import { telegram } from "./telegram.js";
import { webhook } from "./webhook.js";

/** The built-in sinks, in the order in which messages name them. */
export const SINK_KINDS = [webhook, slack, discord, telegram, email, pagerduty, file, stdout] as const;

const byType = new Map<unknown, object>(SINK_KINDS.map((kind) => [kind.schema.shape.type.value, kind]));

/** Undefined for a type that an embedding program adds. */
export function kindOf(type: unknown): SinkKind | undefined {
  return byType.get(type) as SinkKind | undefined;
}
