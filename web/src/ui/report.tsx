import { formatCount } from "../format/amount.js";
import { clip } from "../format/text.js";
import { Prose } from "./prose.js";

/** A number that stands alone, and so is neither part of an id nor the fraction of an amount. */
const LONG_NUMBER = /(?<![\w.:/#-])[1-9]\d{4,}(?![\w/-]|[.:]\w)/g;

/** A concern's or a notice's text, with its commands as code and its long numbers grouped. */
export function Report({ text, limit = 600 }: { text: string; limit?: number }) {
  const grouped = (words: string) => words.replace(LONG_NUMBER, (digits) => formatCount(BigInt(digits)));
  const parts = clip(text, limit).split(/`([^`]+)`/);
  return (
    <>
      {parts.map((part, index) =>
        index % 2 === 1 ? <code key={index}>{part}</code> : <Prose key={index} text={grouped(part)} limit={Infinity} />,
      )}
    </>
  );
}
