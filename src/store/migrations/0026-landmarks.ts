import { z } from "zod";
import type { Migration } from "./migration.js";

interface Tables {
  sources: { network: string; landmarks: string | null };
  messages: { seq: number; type: string; network: string; body: string };
  window_checkpoints: { network: string; through_ms: number; checkpoint: string };
}

/** No index finds one network's matches, and PostgreSQL gives a statement 30 s. */
const MESSAGES_SEARCHED = 100_000;
const CHECKPOINTS_SEARCHED = 100;

const block = z.object({ number: z.int(), timestamp: z.int() });
const matchStamp = z
  .object({ data: z.object({ occurrence: z.object({ block }) }) })
  .transform(({ data: { occurrence } }) => ({
    sequence: occurrence.block.number,
    closeTime: occurrence.block.timestamp,
  }));

const lastCall = z.object({ ledger: z.int(), closeTime: z.int() });
const callStamp = z
  .object({ checkpoint: z.object({ book: z.object({ lastCall }) }) })
  .transform(({ checkpoint: { book } }) => ({ sequence: book.lastCall.ledger, closeTime: book.lastCall.closeTime }));

/** A source's first landmark is the newest ledger in which the store has a match or a worker's call. */
export const landmarks: Migration = async ({ addColumn, tables }) => {
  await addColumn("sources", "landmarks", "optional text");
  await addColumn("sources", "dozing", "counter");
  await addColumn("sources", "rousings", "counter");

  const query = tables<Tables>();
  const newest = await query.selectFrom("messages").select("seq").orderBy("seq", "desc").limit(1).executeTakeFirst();
  for (const { network } of await query.selectFrom("sources").select("network").execute()) {
    const matches = await query
      .selectFrom("messages")
      .select("body")
      .where("seq", ">", (newest?.seq ?? 0) - MESSAGES_SEARCHED)
      .where((row) => row.and({ network, type: "monitor.match" }))
      .orderBy("seq", "desc")
      .limit(1)
      .execute();
    const checkpoints = await query
      .selectFrom("window_checkpoints")
      .select("checkpoint")
      .where("network", "=", network)
      .orderBy("through_ms", "desc")
      .limit(CHECKPOINTS_SEARCHED)
      .execute();
    const [stamp] = [
      ...matches.flatMap(({ body }) => matchStamp.safeParse(JSON.parse(body)).data ?? []),
      ...checkpoints.flatMap(({ checkpoint }) => callStamp.safeParse(JSON.parse(checkpoint)).data ?? []),
    ].sort((a, b) => b.closeTime - a.closeTime);
    if (!stamp) continue;
    const found = JSON.stringify({ oldest: stamp, latest: stamp });
    await query.updateTable("sources").set({ landmarks: found }).where("network", "=", network).execute();
  }
};
