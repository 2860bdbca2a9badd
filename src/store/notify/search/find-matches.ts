import { sql } from "kysely";
import { breathe } from "../../../base/breathe.js";
import type { Database } from "../../database/database.js";
import { BLOCK, blockOf, type IndexTables, placeAt } from "./match-index.js";
import { addressTerm, EVERY_MATCH, keyOf, LEDGERS, monitorTerm, networkTerm, STRETCH, TIMES } from "./match-keys.js";

/** A match must meet all that is given. Ranges include both their ends. */
export interface MatchSearch {
  readonly monitor?: string | undefined;
  readonly network?: string | undefined;
  /** In lower case. */
  readonly tx?: string | undefined;
  /** A StrKey. An account or a contract includes its muxed addresses. */
  readonly address?: string | undefined;
  readonly fromLedger?: number | undefined;
  readonly toLedger?: number | undefined;
  /** The ledger's close time, in Unix seconds. */
  readonly since?: number | undefined;
  readonly until?: number | undefined;
}

/** The keys from one to the other. */
type Span = readonly [low: number, high: number];

interface Criteria {
  /** A match has each of these keys. */
  readonly exact: readonly Span[];
  /** It has a key in each of these too. */
  readonly ranges: readonly Span[];
  /** What lies outside the ranges. Most blocks of a wide range have nothing there, so this is far less to read. */
  readonly unwanted: readonly Span[];
}

const BLOCKS_PER_PROBE = 1_024;
const BLOCKS_PER_READ = 256;
const SAMPLED_BLOCKS = 16;

function criteriaOf({ monitor, network, tx, address, fromLedger, toLedger, since, until }: MatchSearch): Criteria {
  const terms = [tx, address && addressTerm(address), monitor && monitorTerm(monitor), network && networkTerm(network)];
  const keys = terms.flatMap((term) => (term ? keyOf(term) : []));
  const exact = (keys.length > 0 ? keys : [EVERY_MATCH]).map((key): Span => [key, key]);
  const ranges: Span[] = [];
  const unwanted: Span[] = [];
  const addRange = (start: number, from: number | undefined, to: number | undefined) => {
    if (from === undefined && to === undefined) return;
    const end = start + STRETCH - 1;
    const [low, high] = [start + Math.max(from ?? 0, 0), Math.min(start + (to ?? STRETCH), end)];
    ranges.push([low, high]);
    if (from !== undefined) unwanted.push([start, low - 1]);
    if (to !== undefined) unwanted.push([high + 1, end]);
  };
  addRange(LEDGERS, fromLedger, toLedger);
  addRange(TIMES, since, until);
  return { exact, ranges, unwanted };
}

/** The blocks as one parameter, so that a statement is the same for any number of them. */
function among({ dialect }: Database, blocks: readonly number[]) {
  const list = blocks.join();
  const array = sql`cast(${`{${list}}`} as bigint[])`;
  const rows = dialect === "sqlite" ? sql`select value from json_each(${`[${list}]`})` : sql`select unnest(${array})`;
  return { rows, hasBlock: dialect === "sqlite" ? sql`block in (${rows})` : sql`block = any(${array})` };
}

/** Those of the blocks that have a key in the span, highest first. */
async function blocksWith(database: Database, blocks: readonly number[], [low, high]: Span): Promise<number[]> {
  const { rows: listed, hasBlock } = among(database, blocks);
  const query =
    low === high
      ? sql<{ number: number }>`select block as number from match_keys where ${hasBlock} and key = ${low}`
      : sql<{ number: number }>`with blocks (number) as (${listed}) select number from blocks
          where (select min(key) from match_keys where block = number and key between ${low} and ${high}) is not null`;
  return (await query.execute(database.tables())).rows.map(({ number }) => number).sort((a, b) => b - a);
}

/**
 * Leaves out blocks that have no key in the span, which spares reading them. Probing a block costs nearly as much as
 * reading it, so all are kept where a sample shows that few would go.
 */
async function narrow(database: Database, blocks: number[], span: Span): Promise<number[]> {
  const step = Math.ceil(blocks.length / SAMPLED_BLOCKS);
  const sample = blocks.filter((_block, index) => index % step === 0);
  const found = await blocksWith(database, sample, span);
  if (step === 1) return found;
  return found.length === sample.length ? blocks : blocksWith(database, blocks, span);
}

async function membersIn(database: Database, blocks: readonly number[], [low, high]: Span) {
  const { rows } = await sql<{ block: number; members: string }>`select block, members from match_keys
    where ${among(database, blocks).hasBlock} and key between ${low} and ${high}`.execute(database.tables());
  return rows;
}

/** Moves the members that have met `met` keys so far on to `next`, and says whether there were any. */
function advance(scores: Uint8Array, members: string, met: number, next: number): boolean {
  let any = false;
  for (let at = 0; at < members.length; at += 2) {
    const place = placeAt(members, at);
    if (scores[place] !== met) continue;
    scores[place] = next;
    any = true;
  }
  return any;
}

/** The numbers of the matches in these blocks that meet the criteria, highest first. */
async function matchesIn(database: Database, blocks: readonly number[], { exact, ranges, unwanted }: Criteria) {
  // For each message, how many of the keys it has been found under.
  const scores = new Uint8Array(blocks.length * BLOCK);
  const starts = new Map(blocks.map((block, index) => [block, index * BLOCK]));
  const scoresOf = (block: number) => scores.subarray(starts.get(block));
  let left = blocks;
  for (const [met, span] of exact.entries()) {
    const rows = await membersIn(database, left, span);
    left = rows.filter(({ block, members }) => advance(scoresOf(block), members, met, met + 1)).map((row) => row.block);
    if (left.length === 0) return [];
  }
  // A block that lies wholly outside a range may have a row for each of its messages there.
  for (const span of ranges) {
    left = await blocksWith(database, left, span);
    if (left.length === 0) return [];
  }
  for (const span of unwanted) {
    for (const { block, members } of await membersIn(database, left, span)) {
      advance(scoresOf(block), members, exact.length, 0);
    }
  }
  const found: number[] = [];
  for (const block of left.toSorted((a, b) => b - a)) {
    const own = scoresOf(block);
    for (let place = BLOCK - 1; place >= 0; place--) if (own[place] === exact.length) found.push(block * BLOCK + place);
  }
  return found;
}

/** The numbers of a run of blocks, from the highest that exists up to `top`. Pruning leaves gaps of any length. */
async function blocksFrom(database: Database, top: number): Promise<number[]> {
  const keys = database.tables<IndexTables>().selectFrom("match_keys").select("block").where("block", "<=", top);
  const highest = (await keys.orderBy("block", "desc").limit(1).executeTakeFirst())?.block ?? -1;
  return Array.from({ length: Math.min(highest + 1, BLOCKS_PER_PROBE) }, (_, index) => highest - index);
}

/** The numbers of the matches below `past` that the search finds, highest first, in pieces. Some may be pruned. */
export async function* findMatches(database: Database, search: MatchSearch, past: number): AsyncGenerator<number[]> {
  const criteria = criteriaOf(search);
  const wanted = [...criteria.exact, ...criteria.ranges];
  // One block often fills a page, so few are read at first.
  let atOnce = 1;
  for (let top = blockOf(past); top >= 0; await breathe()) {
    let blocks = await blocksFrom(database, top);
    top = (blocks.at(-1) ?? 0) - 1;
    for (const span of wanted) if (blocks.length > 0) blocks = await narrow(database, blocks, span);
    for (; blocks.length > 0; atOnce = Math.min(16 * atOnce, BLOCKS_PER_READ)) {
      const found = await matchesIn(database, blocks.splice(0, atOnce), criteria);
      yield found.filter((seq) => seq < past);
    }
  }
}
