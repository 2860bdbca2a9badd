// The settings of each type of sink that the form offers, and how its text becomes a body.

/** What the API gives in place of a secret, and takes as "keep the stored one". */
export const REDACTED = "[redacted]";

export interface Setting {
  readonly key: string;
  readonly label: string;
  readonly hint?: string;
  readonly placeholder?: string;
  readonly optional?: boolean;
  readonly hidden?: boolean;
  readonly choices?: readonly string[];
  readonly parse?: (text: string) => unknown;
}

/** Anything else is sent as it is, for the daemon to name the mistake. */
const wholeNumber = (text: string) => (/^\d+$/.test(text) ? Number(text) : text);

export const SINK_TYPES: Record<string, { name: string; about: string; settings: readonly Setting[] }> = {
  webhook: {
    name: "Webhook",
    about: "JSON to a URL of yours",
    settings: [
      { key: "url", label: "URL", placeholder: "https://example.com/alerts" },
      {
        key: "secret",
        label: "Signing secret",
        hint: "In base64. It signs each request.",
        optional: true,
        hidden: true,
      },
      {
        key: "headers",
        label: "Authorization header",
        hint: "Its value, such as Bearer and a token. It replaces any stored headers.",
        optional: true,
        hidden: true,
        parse: (authorization) => ({ authorization }),
      },
    ],
  },
  slack: {
    name: "Slack",
    about: "An incoming webhook",
    settings: [{ key: "url", label: "URL", placeholder: "https://hooks.slack.com/services/…" }],
  },
  discord: {
    name: "Discord",
    about: "A channel's webhook",
    settings: [{ key: "url", label: "URL", placeholder: "https://discord.com/api/webhooks/…" }],
  },
  telegram: {
    name: "Telegram",
    about: "A bot in a chat",
    settings: [
      { key: "token", label: "Bot token", hidden: true },
      { key: "chatId", label: "Chat id" },
      { key: "topicId", label: "Topic id", optional: true, parse: wholeNumber },
    ],
  },
  email: {
    name: "Email",
    about: "Through an SMTP server",
    settings: [
      { key: "host", label: "Server", placeholder: "smtp.example.com" },
      { key: "port", label: "Port", placeholder: "587", optional: true, parse: wholeNumber },
      { key: "tls", label: "Encryption", choices: ["starttls", "implicit", "none"] },
      { key: "user", label: "User", optional: true },
      { key: "password", label: "Password", optional: true, hidden: true },
      { key: "from", label: "From", placeholder: "alerts@example.com" },
      { key: "to", label: "To", hint: "With commas between.", parse: (text) => text.split(/\s*,\s*/).filter(Boolean) },
    ],
  },
  pagerduty: {
    name: "PagerDuty",
    about: "Incidents for a service",
    settings: [{ key: "routingKey", label: "Integration key", hint: "Of an Events API v2 integration.", hidden: true }],
  },
};

export function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.join(", ");
  return value !== REDACTED && (typeof value === "string" || typeof value === "number") ? String(value) : "";
}

/** `stored`, with each setting that was typed over. A secret that is left empty keeps its stored value. */
export function sinkBody(type: string, typed: Record<string, string>, stored: Record<string, unknown> = {}) {
  const body: Record<string, unknown> = { ...stored, type };
  for (const { key, parse = String } of SINK_TYPES[type]?.settings ?? []) {
    // A password may begin or end with a space.
    const text = key === "password" ? typed[key] : typed[key]?.trim();
    if (text !== undefined && text !== textOf(stored[key])) body[key] = text === "" ? undefined : parse(text);
  }
  return body;
}
