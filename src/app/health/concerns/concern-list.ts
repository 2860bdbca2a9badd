import pLimit from "p-limit";
import { InputError } from "../../../base/errors.js";
import { within } from "../../../base/within.js";
import { toJson } from "../../../chain/xdr/json.js";
import { type ConcernRow, ConcernStore, REMEMBERED } from "../../../store/app/concern-store.js";
import { keptForItsCost } from "../../server/kept-for-its-cost.js";
import type { Concern } from "../../server/schemas/concerns.js";
import { type DaemonParts, firstNetwork } from "../findings/parts.js";
import { Survey } from "../findings/survey.js";
import { byGravity, concernOf, type Finding, idOf } from "./finding.js";
import { forgetConcerns } from "./forget-concerns.js";
import { Scope } from "./scope.js";

/** How long an asker waits for the store before it gets the last list. A scrape has 3 s in all. */
const PATIENCE_MS = 2_500;
/** A store that has not answered for this long is as good as away. */
const SILENCE_MS = 15_000;
const OLDEST_MS = 5_000;

export interface Standing {
  readonly finding: Finding;
  readonly concern: Concern;
  /** When it was first stored, in Unix milliseconds. */
  readonly foundAt: number;
  /** Whether it is this daemon's to show, and to tell of. */
  readonly isInScope: boolean;
}

/** The concerns of every daemon on the store at one moment. */
export interface Picture {
  readonly standing: ReadonlyMap<string, Standing>;
  /** The rows of concerns that nobody sees any more. */
  readonly vacant: readonly ConcernRow[];
  readonly list: readonly Concern[];
}

/**
 * One daemon's list of concerns. It stores what it finds and reads what the others have stored, so replicas agree, and
 * a concern keeps its `since` through a restart. While nothing changes, it only reads.
 */
export class ConcernList {
  private readonly survey: Survey;
  private readonly store: ConcernStore;
  private readonly inTurn = pLimit(1);
  private shared = this.share();
  private last: Picture | undefined;
  private waitingSince: number | undefined;
  private awaySince: number | undefined;

  constructor(private readonly parts: DaemonParts) {
    this.survey = new Survey(parts);
    this.store = new ConcernStore(parts.context.database);
  }

  /** The gravest first. Never throws: without the store it has what needs none, and what the store showed last. */
  async list(): Promise<readonly Concern[]> {
    const { clock } = this.parts.context;
    const failed = Symbol("failed");
    const asked = this.picture().catch(() => failed);
    const picture = await within(PATIENCE_MS, asked, clock);
    const isSilent = !this.last || clock.now() - (this.waitingSince ?? Infinity) >= SILENCE_MS;
    if (picture === failed || this.parts.isStoreAway() || (!picture && isSilent)) return this.withoutStore();
    this.awaySince = undefined;
    return this.last?.list ?? [];
  }

  /** Askers share one computation, which is kept in proportion to its cost. */
  picture(): Promise<Picture> {
    return this.shared();
  }

  /** Takes past losses off the list, for every replica, until there is a new one. Default: all. Gives their ids. */
  async acknowledge(ids?: readonly string[]): Promise<string[]> {
    const { standing } = await this.fresh();
    const own = [...standing.values()].filter(({ isInScope }) => isInScope);
    const named = ids && [...new Set(ids)].map((id) => lossNamed(id, standing.get(id)));
    const chosen = named ?? own.filter(({ concern }) => concern.acknowledgeable);
    await this.dismiss(chosen);
    return chosen.map(({ concern }) => concern.id);
  }

  /** For a resource that is deleted, so that one which is made under its id starts clean. */
  async forget(kind: string, id: string): Promise<void> {
    await forgetConcerns(this.store, kind, id);
    this.outdate();
  }

  /** Call it after a change, so that the next asker sees it. */
  outdate(): void {
    this.shared = this.share();
  }

  private fresh(): Promise<Picture> {
    this.outdate();
    return this.picture();
  }

  private async dismiss(losses: readonly Standing[]): Promise<void> {
    const marked = losses.flatMap(({ concern: { id }, finding: { mark } }) => (mark === undefined ? [] : { id, mark }));
    await this.store.acknowledge(marked);
    await this.store.remove(losses.map(({ concern }) => ({ id: concern.id, holder: REMEMBERED })));
    this.outdate();
  }

  private share(): () => Promise<Picture> {
    const clock = { now: () => this.parts.context.clock.now() };
    const compute = async () => {
      this.waitingSince = clock.now();
      this.last = await this.compute().finally(() => (this.waitingSince = undefined));
      return this.last;
    };
    return keptForItsCost(clock, () => this.inTurn(compute), OLDEST_MS);
  }

  private async compute(): Promise<Picture> {
    const { holder } = this.parts.peers;
    const found = await this.survey.all();
    const stored = await this.store.rows();
    const isQuiet = found.size === 0 && stored.length === 0;
    const running = isQuiet ? new Set<string>() : await this.store.holders();
    const acknowledged = isQuiet ? new Map<string, number>() : await this.store.acknowledged();
    const isAcknowledged = (id: string, { mark }: Finding) => (mark ?? Infinity) <= (acknowledged.get(id) ?? -1);
    const isOthers = (row: ConcernRow) => row.holder !== holder && running.has(row.holder ?? REMEMBERED);

    const rows = new Map(stored.map((row) => [row.id, row]));
    const changed: ConcernRow[] = [];
    for (const [id, finding] of found) {
      const row = rows.get(id);
      if (isAcknowledged(id, finding)) found.delete(id);
      if (!found.has(id) || (row && isOthers(row))) continue;
      const seen = { id, holder, foundAt: row?.foundAt ?? this.survey.foundAt(id), body: toJson(finding) };
      if (row?.holder !== holder || row.body !== seen.body) changed.push(seen);
      rows.set(id, seen);
    }
    const ended = stored.filter((row) => row.holder === holder && !found.has(row.id)).map(({ id }) => id);
    await this.store.save(changed);
    await this.store.release(ended, holder);
    for (const id of ended) rows.set(id, { ...(rows.get(id) as ConcernRow), holder: null });

    const scope = new Scope(this.parts);
    const standing = new Map<string, Standing>();
    const vacant: ConcernRow[] = [];
    for (const row of rows.values()) {
      const { id, foundAt } = row;
      const finding = (row.holder === holder && found.get(id)) || (JSON.parse(row.body) as Finding);
      const isSeen = row.holder === REMEMBERED ? !scope.isOver(finding) : row.holder === holder || isOthers(row);
      if (!isSeen || isAcknowledged(id, finding)) vacant.push(row);
      else
        standing.set(id, {
          finding,
          concern: concernOf(id, finding, foundAt),
          foundAt,
          isInScope: scope.includes(finding),
        });
    }
    const list = [...standing.values()].flatMap(({ concern, isInScope }) => (isInScope ? concern : []));
    return { standing, vacant, list: list.sort(byGravity) };
  }

  private withoutStore(): Concern[] {
    const network = firstNetwork(this.parts);
    // The driver's account of a store that is away names its host and user.
    const message = "The store cannot be reached, so nothing is read, fired or delivered";
    const away: Finding = { type: "daemon.store_away", network, message };
    this.awaySince ??= this.parts.context.clock.date();
    const concerns = new Map(this.last?.list.map((concern) => [concern.id, concern]));
    for (const [id, finding] of this.survey.withoutStore()) {
      concerns.set(id, concernOf(id, finding, concerns.get(id)?.since ?? this.survey.foundAt(id)));
    }
    return [concernOf(idOf(away), away, this.awaySince), ...[...concerns.values()].sort(byGravity)];
  }
}

function lossNamed(id: string, standing: Standing | undefined): Standing {
  if (!standing?.isInScope) {
    throw new InputError("unknown_concern", `There is no concern ${id}`, { hint: "`sidereal status` lists them." });
  }
  if (standing.concern.acknowledgeable) return standing;
  const message = `${id} cannot be acknowledged: it ends when its cause does`;
  throw new InputError("not_acknowledgeable", message, { hint: standing.concern.hint });
}
