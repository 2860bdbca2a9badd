import type { Notice } from "../../notify/notice.js";
import {
  endNotice,
  nextStep,
  SINK_NOTICES,
  type SinkState,
  type Step,
  startNotice,
  type Trouble,
} from "../../notify/outbox/episodes.js";
import { noticeMessage } from "../../notify/outbox/message.js";
import type { Database } from "../../store/database/database.js";
import { EpisodeStore, type StoredEpisode } from "../../store/notify/episode-store.js";
import { OutboxStore } from "../../store/notify/outbox-store.js";
import { storeTime } from "../../store/notify/store-time.js";
import type { DesiredState } from "../engine/resources/desired-state.js";
import { listenersFor } from "../engine/sinks/sink-listeners.js";

type Declared = Pick<DesiredState, "config" | "resources">;

const TROUBLES: readonly Trouble[] = ["failing", "dead"];

interface Change extends Step {
  readonly trouble: Trouble;
  readonly state: SinkState;
  readonly last: StoredEpisode | undefined;
}

async function review(database: Database, { resources }: Declared) {
  const store = new EpisodeStore(database);
  const [stateOf, episodeOf, now] = [await store.states(), await store.episodes(), await storeTime(database)];
  const states = Object.keys(resources.sinks).map(stateOf);
  const changes = states.flatMap((state) =>
    TROUBLES.flatMap((trouble): Change[] => {
      const last = episodeOf(state.sink, trouble);
      const step = nextStep(trouble, last, state, now);
      return step ? [{ ...step, trouble, state, last }] : [];
    }),
  );
  const failing = new Set(states.filter(({ failure }) => failure).map(({ sink }) => sink));
  return { changes, failing, now };
}

/** The episode to store after a change, and the notice that the change calls for. */
async function outcomeOf(
  store: EpisodeStore,
  declared: Declared,
  failing: ReadonlySet<string>,
  { trouble, state, last, episode, announce }: Change,
): Promise<{ stored: StoredEpisode; notice?: Notice; to?: readonly string[] }> {
  const told = last?.listeners.filter((sink) => Object.hasOwn(declared.resources.sinks, sink)) ?? [];
  if (last && announce !== "start") {
    const stored = { ...last, ...episode, listeners: told };
    return announce ? { stored, notice: endNotice(trouble, episode, state) } : { stored };
  }
  const deadLetter = await store.example(state.sink, "dead");
  const waiting = trouble === "failing" ? await store.example(state.sink, "pending") : undefined;
  const network = (waiting ?? deadLetter)?.network ?? Object.keys(declared.config.networks)[0] ?? "";
  const reason = trouble === "failing" ? state.failure?.reason : (deadLetter?.error ?? undefined);
  const { sinks: listeners, mayKnowReason } = listenersFor(state.sink, declared, (sink) => failing.has(sink));
  const notice = startNotice(trouble, episode, state, mayKnowReason ? reason : undefined);
  // Whoever heard of trouble that has not ended is still owed its end.
  const owed = new Set([...listeners, ...(last?.endedAt === null ? told : [])]);
  return { stored: { ...episode, network, listeners: [...owed] }, notice, to: listeners };
}

/**
 * Queues a notice for each sink whose trouble has begun or ended, and gives those notices. An episode moves on in the
 * transaction that queues its notice, so any replica may call this at any time.
 */
export async function announceSinks(database: Database, declared: Declared): Promise<Notice[]> {
  // While nothing changes, this only reads.
  if ((await review(database, declared)).changes.length === 0) return [];
  return database.exclusively("sinks", async (transaction) => {
    const store = new EpisodeStore(transaction);
    const { changes, failing, now } = await review(transaction, declared);
    const notices: Notice[] = [];
    for (const change of changes) {
      const { stored, notice, to = stored.listeners } = await outcomeOf(store, declared, failing, change);
      await store.save(change.state.sink, change.trouble, stored);
      if (!notice) continue;
      const message = { ...noticeMessage(stored.network, notice, now), stream: SINK_NOTICES };
      await new OutboxStore(transaction).append([{ message, sinks: to }]);
      notices.push(notice);
    }
    return notices;
  });
}
