// The index by which matches are searched. Messages fall into blocks by their numbers, and a row lists those of one
// block that have one key. Rows sort by block first, so a commit writes only near the index's end and pruning near its
// start, where an index of hashes and addresses would have each match change several pages of its own.
import { type Kysely, sql } from "kysely";
import { getOrAdd } from "../../../base/get-or-add.js";
import { assetContractId } from "../../../chain/xdr/address.js";
import type { OccurrenceOf } from "../../../decode/kinds/record.js";
import { MATCH, type Message } from "../../../notify/outbox/message.js";
import { assetsOf, EVERY_MATCH, keyOf, LEDGERS, monitorTerm, networkTerm, TIMES, termsOf } from "./match-keys.js";

export const BLOCK = 1024;

export type NumberedMessage = Omit<Message, "id"> & { readonly seq: number };

export interface IndexTables {
  /** `members` has two characters for each message: its place in the block, in base 32 counted from `0`. */
  match_keys: { block: number; key: number; members: string };
  messages: NumberedMessage;
  sources: { network: string; passphrase: string };
}

/** A transaction that holds the messages' lock, or a migration's. */
interface Writer {
  readonly dialect: "sqlite" | "postgres";
  tables<Tables>(): Kysely<Tables>;
}

const ZERO = 48;

export const blockOf = (seq: number) => Math.floor(seq / BLOCK);

const memberOf = (seq: number) => String.fromCharCode(ZERO + ((seq % BLOCK) >> 5), ZERO + (seq % 32));

/** The place in its block of the member that starts at this character. */
export const placeAt = (members: string, at: number) =>
  ((members.charCodeAt(at) - ZERO) << 5) + members.charCodeAt(at + 1) - ZERO;

async function passphraseOf(writer: Writer, network: string): Promise<string | undefined> {
  const sources = writer.tables<IndexTables>().selectFrom("sources").select("passphrase");
  return (await sources.where("network", "=", network).executeTakeFirst())?.passphrase;
}

/** Matches that follow one another in a block, and differ only in their monitors. */
interface Run {
  readonly first: NumberedMessage;
  /** The end of their bodies, from the occurrence on. */
  readonly shared: string;
  readonly matches: NumberedMessage[];
}

function runsOf(messages: readonly NumberedMessage[]): Run[] {
  const runs: Run[] = [];
  for (const message of messages) {
    const { seq, type, network, body } = message;
    if (type !== MATCH) continue;
    const shared = body.slice(body.indexOf('"occurrence":'));
    const last = runs.at(-1);
    const goesOn =
      last?.shared === shared && last.first.network === network && blockOf(last.first.seq) === blockOf(seq);
    if (goesOn) last.matches.push(message);
    else runs.push({ first: message, shared, matches: [message] });
  }
  return runs;
}

/** The members of each key, or of each term that is still to be hashed, in each block. */
async function membersByBlock(writer: Writer, messages: readonly NumberedMessage[]) {
  const blocks = new Map<number, Map<string | number, string>>();
  const passphrases = new Map<string, Promise<string | undefined>>();
  for (const { first, matches } of runsOf(messages)) {
    const { network } = first;
    const occurrence: OccurrenceOf | undefined = JSON.parse(first.body).data?.occurrence;
    if (!occurrence) continue;
    const terms = termsOf(occurrence).add(networkTerm(network));
    for (const asset of assetsOf(occurrence)) {
      const passphrase = await getOrAdd(passphrases, network, () => passphraseOf(writer, network));
      const token = passphrase && assetContractId(asset, passphrase);
      if (token) terms.add(token);
    }
    const { number, timestamp } = occurrence.block;
    const members = getOrAdd(blocks, blockOf(first.seq), () => new Map<string | number, string>());
    const add = (key: string | number, list: string) => members.set(key, (members.get(key) ?? "") + list);
    const all = matches.map(({ seq }) => memberOf(seq)).join("");
    for (const key of [EVERY_MATCH, LEDGERS + number, TIMES + timestamp, ...terms]) add(key, all);
    for (const { seq, stream } of matches) add(monitorTerm(stream), memberOf(seq));
  }
  return blocks;
}

/** Each key once, should two terms have one hash, and in order, which spares the index's pages. */
function asJson(members: ReadonlyMap<string | number, string>): string {
  const byKey = new Map<number, string>();
  for (const [term, list] of members) {
    const key = typeof term === "string" ? keyOf(term) : term;
    byKey.set(key, (byKey.get(key) ?? "") + list);
  }
  // The characters of members need no escaping.
  return `{${Array.from(Float64Array.from(byKey.keys()).sort(), (key) => `"${key}":"${byKey.get(key)}"`).join()}}`;
}

/** Makes the matches among these new messages searchable. */
export async function indexMatches(writer: Writer, messages: readonly NumberedMessage[]): Promise<void> {
  for (const [block, members] of await membersByBlock(writer, messages)) {
    // One parameter of JSON keeps the statement the same for any number of rows, so it is prepared once.
    const json = asJson(members);
    const given = writer.dialect === "sqlite" ? sql`json_each(${json})` : sql`json_each_text(${json})`;
    await sql`insert into match_keys (block, key, members)
      select cast(${block} as bigint), cast(key as bigint), value from ${given} where true
      on conflict (block, key) do update set members = match_keys.members || excluded.members`.execute(writer.tables());
  }
}

/** Makes a block's rows anew from the messages that it has now. */
export async function reindexBlock(writer: Writer, block: number): Promise<void> {
  const query = writer.tables<IndexTables>();
  await query.deleteFrom("match_keys").where("block", "=", block).execute();
  const messages = await query
    .selectFrom("messages")
    .select(["seq", "stream", "type", "network", "body"])
    .where("seq", ">=", block * BLOCK)
    .where("seq", "<", (block + 1) * BLOCK)
    .execute();
  await indexMatches(writer, messages);
}

/** Indexes every message in the store, a block at a time. */
export async function reindexAll(writer: Writer): Promise<void> {
  const numbers = writer.tables<IndexTables>().selectFrom("messages").select("seq").orderBy("seq").limit(1);
  for (let next = await numbers.executeTakeFirst(); next; ) {
    const block = blockOf(next.seq);
    await reindexBlock(writer, block);
    next = await numbers.where("seq", ">=", (block + 1) * BLOCK).executeTakeFirst();
  }
}
