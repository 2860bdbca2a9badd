import { type Message, type Messages, SEVERITIES, type Severity } from "../outbox/message.js";
import { clip } from "./clip.js";
import type { Presented } from "./presenter.js";
import { withSeverity } from "./wording.js";

/** One alert in full, or as many of a backlog as fit, each on a line. The rest wait for the next digest. */
export function digest(
  messages: Messages,
  maxLength: number,
  present: (message: Message) => Presented,
): { title: string; text: string; count: number } {
  const lines: string[] = [];
  let severity: Severity | undefined;
  let length = "100 alerts".length;
  for (const message of messages) {
    const { line, severity: own } = present(message);
    length += line.length + 1;
    if (length > maxLength) break;
    lines.push(line);
    severity = SEVERITIES.findLast((graver) => graver === own || graver === severity);
  }
  if (lines.length < 2) {
    const { title, text } = present(messages[0]);
    return { title, text: clip(text, maxLength), count: 1 };
  }
  const title = `${lines.length} alerts`;
  const subject = withSeverity(`${messages[0].stream}: ${title}`, severity);
  return { title: subject, text: [title, ...lines].join("\n"), count: lines.length };
}
