import { MUST_BE_HEARD } from "../../src/app/engine/sinks/sink-listeners.js";
import { incidentOf, KNOWN_TYPES } from "../../src/notify/outbox/incidents.js";
import { noticeMessage } from "../../src/notify/outbox/message.js";
import { codeList, type Entry, type Section } from "./markdown.js";
import { MEANINGS } from "./notice-meanings.js";

const incidentOfType = (type: string) => incidentOf(noticeMessage("", { id: "", type, message: "" }, 0));

function effectOnPager(type: string): string {
  const { key, action, severity } = incidentOfType(type);
  if (action === "none") return "news";
  if (action === "trigger") return severity;
  return `ends ${codeList(KNOWN_TYPES.filter((other) => other !== type && incidentOfType(other).key === key))}`;
}

function entryOf(type: string): Entry {
  const [description, data] = MEANINGS[type] ?? [];
  const facts = [effectOnPager(type), ...(MUST_BE_HEARD.has(type) ? ["always sent"] : [])];
  return { name: type, facts, description, details: data ? [`Data: ${codeList(data.split(", "))}`] : [] };
}

export function noticeSections(): Section[] {
  return [{ heading: "", entries: KNOWN_TYPES.toSorted().map(entryOf) }];
}
