import { printable } from "../../base/printable.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { ALARM, type AlarmData, type Body, type Message, RESOLVED, type Severity } from "../outbox/message.js";
import { alarmWording } from "./alarm-wording.js";
import type { Decimals } from "./amounts.js";
import { clip } from "./clip.js";
import { matchWording } from "./match-wording.js";
import { type Escape, rendererOf, type Values } from "./template.js";
import type { Wording } from "./wording.js";

/** A notice ends with what to do, so its line is longer than a match's. PagerDuty's summary takes 1,024 characters. */
const MAX_NOTICE_LINE = 1_000;

export interface Presented {
  /** For a subject line. Not escaped. */
  readonly title: string;
  /** For a digest or a log. */
  readonly line: string;
  readonly text: string;
  /** The severity that the title shows. */
  readonly severity?: Severity | undefined;
  /** What a template can name. Not escaped. */
  readonly values: Values;
}

/** Words an alert. Everything that came from the chain passes through `escape`, and never holds a line break. */
export type Presenter = (message: Message, escape?: Escape) => Presented;

interface PresenterOptions {
  /** The sink's, which words matches. */
  template?: string | undefined;
  /** A monitor's own, which words its matches or its alarms. */
  templateOf?: (monitor: string) => string | undefined;
  passphraseOf: (network: string) => string | undefined;
  decimalsOf: (monitor: string, network: string, occurrence?: Occurrence) => Decimals | undefined;
}

const isAlarm = (body: Body): body is Extract<Body, { data: AlarmData }> =>
  body.type === ALARM || body.type === RESOLVED;

function noticeWording({ type, network }: Message, { message, worker }: { message: string; worker?: string }): Wording {
  const title = `${worker ?? network}: ${type}`;
  return { title, line: clip(`${title}: ${message}`, MAX_NOTICE_LINE), details: [message], values: { message } };
}

function wordingOf(message: Message, body: Body, options: PresenterOptions): Wording & { template?: string } {
  const { templateOf, passphraseOf, decimalsOf } = options;
  const { network } = message;
  if (isAlarm(body)) {
    const { monitor } = body.data;
    const decimals = decimalsOf(monitor, network);
    const wording = alarmWording(
      body.data,
      body.type === RESOLVED,
      typeof decimals === "number" ? decimals : undefined,
    );
    return { ...wording, template: templateOf?.(monitor) };
  }
  const { data } = body;
  if (!("occurrence" in data)) return noticeWording(message, data);
  const wording = matchWording(data, passphraseOf(network) ?? "", decimalsOf(data.monitor, network, data.occurrence));
  return { ...wording, template: templateOf?.(data.monitor) ?? options.template };
}

/** Undefined where the default wording must serve after all. */
function byTemplate(template: string, values: Values, safe: Escape): string | undefined {
  const { text, used } = rendererOf(values, safe)(template);
  const readsLikeAlarm = values.resolved === true && !used.has("resolved") && !used.has("type");
  return readsLikeAlarm ? undefined : text.trim();
}

export function createPresenter(options: PresenterOptions): Presenter {
  return (message, escape = (text) => text) => {
    const safe = (text: string) => escape(printable(text));
    const body = JSON.parse(message.body) as Body;
    const { title, line, details, severity, template, values: own } = wordingOf(message, body, options);
    const values: Values = {
      ...own,
      type: body.type,
      timestamp: body.timestamp,
      network: message.network,
      monitor: "monitor" in body.data ? body.data.monitor : undefined,
      severity: ("severity" in body.data && body.data.severity) || null,
      summary: line,
    };
    const presented = { title: printable(title), severity, values };
    const worded = template === undefined ? undefined : byTemplate(template, values, safe);
    if (worded === undefined) {
      const lines = [title, ...details].map(safe);
      if (typeof values.link === "string") lines.push(values.link);
      return { ...presented, line: safe(line), text: lines.join("\n") };
    }
    // The services refuse an empty message.
    const text = worded || safe(line);
    return { ...presented, line: text.replace(/\s*\n\s*/g, " "), text };
  };
}
