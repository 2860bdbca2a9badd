import { sql } from "kysely";
import { breathe } from "../../../base/breathe.js";
import type { Database } from "../../database/database.js";
import { BLOCK, blockOf, placeAt } from "./match-index.js";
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
  /** A match has a key in each of these. */
  readonly wanted: readonly Span[];
  /** Those of them that are one key. */
  readonly exact: readonly Span[];
  /** What lies outside the ranges. Most blocks of a wide range have nothing there, so this is far less to read. */
  readonly unwanted: readonly Span[];
}

const BLOCKS_PER_STATEMENT = 256;
const MAX_BLOCKS_READ = 64;

function criteriaOf({ monitor, network, tx, address, fromLedger, toLedger, since, until }: MatchSearch): Criteria {
  const terms = [tx, address && addressTerm(address), monitor && monitorTerm(monitor), network && networkTerm(network)];
  const keys = terms.flatMap((term) => (term ? keyOf(term) : []));
  const exact = (keys.length > 0 ? keys : [EVERY_MATCH]).map((key): Span => [key, key]);
  const [wanted, unwanted] = [[...exact], [] as Span[]];
  const addRange = (start: number, from: number | undefined, to: number | undefined) => {
    if (from === undefined && to === undefined) return;
    const end = start + STRETCH - 1;
    const [low, high] = [start + Math.max(from ?? 0, 0), Math.min(start + (to ?? STRETCH), end)];
    wanted.push([low, high]);
    if (from !== undefined) unwanted.push([start, low - 1]);
    if (to !== undefined) unwanted.push([high + 1, end]);
  };
  addRange(LEDGERS, fromLedger, toLedger);
  addRange(TIMES, since, until);
  return { wanted, exact, unwanted };
}

/** The next blocks that exist, from `top` down, and whether each has a key in every span. */
async function blocksFrom(database: Database, top: number, spans: readonly Span[]) {
  const tests = spans.map(
    ([low, high]) =>
      sql`(select min(key) from match_keys where block = number and key between ${low} and ${high}) is not null`,
  );
  const { rows } = await sql<{ number: number; promising: number }>`with recursive blocks (number, depth) as (
      select (select max(block) from match_keys where block <= ${top}), 1
      union all
      select (select max(block) from match_keys where block < number), depth + 1 from blocks
      where number is not null and depth < ${sql.lit(BLOCKS_PER_STATEMENT)})
    select number, case when ${sql.join(tests, sql` and `)} then 1 else 0 end as promising
    from blocks where number is not null`.execute(database.tables());
  return rows.sort((a, b) => b.number - a.number);
}

/** For each block, the members of its keys in the span. */
async function membersIn(database: Database, blocks: readonly number[], [low, high]: Span) {
  const numbers = blocks.map((block) => sql`(cast(${block} as bigint))`);
  const { rows } = await sql<{ number: number; members: string | null }>`
    with blocks (number) as (values ${sql.join(numbers)})
    select number, (select string_agg(members, '') from match_keys
      where block = number and key between ${low} and ${high}) as members from blocks`.execute(database.tables());
  return rows;
}

/** The numbers of the matches in these blocks that meet the criteria, highest first. */
async function matchesIn(database: Database, blocks: readonly number[], criteria: Criteria): Promise<number[]> {
  const left = new Map(blocks.map((block) => [block, new Uint8Array(BLOCK).fill(1)]));
  for (const span of [...criteria.exact, ...criteria.unwanted]) {
    if (left.size === 0) break;
    const isWanted = criteria.exact.includes(span);
    for (const { number, members } of await membersIn(database, [...left.keys()], span)) {
      const before = left.get(number) ?? new Uint8Array(BLOCK);
      const after = isWanted ? new Uint8Array(BLOCK) : before;
      for (let at = 0; members && at < members.length; at += 2) {
        const place = placeAt(members, at);
        after[place] = isWanted && before[place] ? 1 : 0;
      }
      if (after.includes(1)) left.set(number, after);
      else left.delete(number);
    }
  }
  const found: number[] = [];
  for (const [block, places] of left) {
    for (let place = BLOCK - 1; place >= 0; place--) if (places[place]) found.push(block * BLOCK + place);
  }
  return found;
}

/** The numbers of the matches below `past` that the search finds, highest first, in pieces. Some may be pruned. */
export async function* findMatches(database: Database, search: MatchSearch, past: number): AsyncGenerator<number[]> {
  const criteria = criteriaOf(search);
  // One block often fills a page, so few are read at first.
  let atOnce = 1;
  for (let top = blockOf(past); ; await breathe()) {
    const blocks = await blocksFrom(database, top, criteria.wanted);
    const promising = blocks.filter((block) => block.promising === 1).map(({ number }) => number);
    for (; promising.length > 0; atOnce = Math.min(2 * atOnce, MAX_BLOCKS_READ)) {
      const found = await matchesIn(database, promising.splice(0, atOnce), criteria);
      yield found.filter((seq) => seq < past);
    }
    const last = blocks[BLOCKS_PER_STATEMENT - 1];
    if (!last) return;
    top = last.number - 1;
  }
}
