import { clip, isAddress } from "../format/text.js";
import { Id } from "./id.js";

/** A message of the daemon's, with the addresses in it shortened. */
export function Prose({ text, limit = 400 }: { text: string; limit?: number }) {
  const parts = clip(text, limit).split(/\b([A-Z2-7]{56,69})\b/);
  return <>{parts.map((part, index) => (isAddress(part) ? <Id key={index} value={part} /> : part))}</>;
}
