import { z } from "zod";

/** Enough for any message, and for the start of an error page. */
export const MAX_REFUSAL_BYTES = 16_384;

const detailed = z.object({
  code: z.number().optional().catch(undefined),
  message: z.string(),
  data: z.unknown().optional(),
});
const shapes = z.union([
  z.object({ error: detailed }).transform(({ error }) => error),
  detailed,
  z.object({ error: z.string() }).transform(({ error }): z.output<typeof detailed> => ({ message: error })),
]);

/** The error in a JSON body: JSON-RPC's own, or one of the shapes that gateways use. */
export function errorIn(body: unknown): { code?: number; text: string } | undefined {
  const error = shapes.safeParse(body).data;
  if (!error) return undefined;
  const text = typeof error.data === "string" ? `${error.message}: ${error.data}` : error.message;
  return { code: error.code, text: cutAtWord(text) };
}

/** The words of a plain or an HTML body, on one line. */
export function wordsIn(body: string): string {
  return cutAtWord(body)
    .replace(/<(style|script)\b[^]*?(<\/\1>|$)/gi, " ")
    .replace(/<[a-z/!][^<>]*>/gi, " ")
    .replace(/\s+/g, " ")
    .trim();
}

/** Half a secret would get past the scrubbing, so a cut takes the whole word. */
function cutAtWord(text: string): string {
  if (Buffer.byteLength(text) <= MAX_REFUSAL_BYTES) return text;
  const start = text.slice(0, MAX_REFUSAL_BYTES);
  return start.slice(0, Math.max(0, start.lastIndexOf(" "), start.lastIndexOf("\n")));
}
