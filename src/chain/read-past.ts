/** The whole body, or its start once that is longer than `limit`. */
export async function readPast(limit: number, response: Response, onChunk?: () => void): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
    onChunk?.();
  }
  return Buffer.concat(chunks, size);
}
