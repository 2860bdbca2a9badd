import { MUST_BE_HEARD } from "../../src/app/engine/sinks/sink-listeners.js";
import { CONCERN_ENDED, CONCERN_KINDS, type ConcernKind } from "../../src/notify/concern-kinds.js";
import { incidentOf, KNOWN_TYPES } from "../../src/notify/outbox/incidents.js";
import { noticeMessage } from "../../src/notify/outbox/message.js";
import { codeList, type Entry, type Section } from "./markdown.js";
import { MEANINGS } from "./notice-meanings.js";

const incidentOfType = (type: string) => incidentOf(noticeMessage("", { id: "", type, message: "" }, 0));

function effectOnPager(type: string): string {
  if (type === CONCERN_ENDED) return "ends the incident that it names";
  const { key, action, severity } = incidentOfType(type);
  if (action === "none") return "news";
  if (action === "trigger") return severity;
  return `ends ${codeList(KNOWN_TYPES.filter((other) => other !== type && incidentOfType(other).key === key))}`;
}

const kinds = Object.entries(CONCERN_KINDS).sort(([a], [b]) => (a < b ? -1 : 1));
const toldByReview = new Map(
  kinds.flatMap(([type, kind]) => (kind.isToldByReview ? [[type, `${kind.description}. Sent after a minute`]] : [])),
);

function concernEntry([name, { severity, description, hint }]: [string, ConcernKind]): Entry {
  const nextStep = hint.replaceAll(/\{(\w+)\}/g, (_tag, member: string) => member.toUpperCase());
  return { name, facts: [severity === "warning" ? "warning" : "critical"], description, details: [nextStep] };
}

function entryOf(type: string): Entry {
  const [description, data] = MEANINGS[type] ?? [toldByReview.get(type)];
  const facts = [effectOnPager(type), ...(MUST_BE_HEARD.has(type) ? ["always sent"] : [])];
  return { name: type, facts, description, details: data ? [`Data: ${codeList(data.split(", "))}`] : [] };
}

export function noticeSections(): Section[] {
  const opening = [
    "Each kind of [concern](../operate/health.md) has the name of the notice that tells of it, and begins the concern's `id`.",
    "The brackets give its usual severity.",
  ];
  return [
    { heading: "", entries: KNOWN_TYPES.toSorted().map(entryOf) },
    { heading: "## Kinds of concern", opening, entries: kinds.map(concernEntry) },
  ];
}
