import { withGroupedNumbers } from "../format/amount.js";
import { clip } from "../format/text.js";
import { Prose } from "./prose.js";

/** A concern's or a notice's text, with its commands as code and its long numbers grouped. */
export function Report({ text, limit = 600 }: { text: string; limit?: number }) {
  const parts = clip(text, limit).split(/`([^`]+)`/);
  return (
    <>
      {parts.map((part, index) =>
        index % 2 === 1 ? (
          <code key={index}>{part}</code>
        ) : (
          <Prose key={index} text={withGroupedNumbers(part)} limit={Infinity} />
        ),
      )}
    </>
  );
}
