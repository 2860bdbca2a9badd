import type { Notice } from "../notice.js";

/** The stream of notices about sinks. What becomes of its messages is never the subject of another notice. */
export const SINK_NOTICES = "daemon:sinks";

/** Trouble that comes back within this time of its end is a relapse. */
const RELAPSE_MS = 3_600_000;
/** How long a sink must stay well before a relapse counts as over. */
const CALM_MS = 900_000;
/** Dead letters that follow this much time without any are news, even while older ones are still there. */
const FRESH_DEATHS_MS = 3_600_000;

export type Trouble = "failing" | "dead";

/** The backlog and the failures of one sink just now. */
export interface SinkState {
  readonly sink: string;
  /** Its undelivered alerts, leaving out notices about sinks. */
  readonly pending: number;
  readonly dead: number;
  /** Set while its failures are more than a blip. */
  readonly failure?: { readonly reason: string; readonly hold?: "probe" | "stop" } | undefined;
  /** An alert that is pending has failed, and none has been delivered in its lane since. */
  readonly isRetrying: boolean;
}

/** One period of trouble at one sink, from its first notice to its last. */
export interface Episode {
  readonly startedAt: number;
  readonly isRelapse: boolean;
  /** Since when the trouble has been absent. */
  readonly calmSince: number | null;
  readonly endedAt: number | null;
  /** The sink's dead letters, and when they last grew in number. */
  readonly dead: number;
  readonly grewAt: number;
}

export interface Step {
  readonly episode: Episode;
  readonly announce?: "start" | "end";
}

function isPresent(trouble: Trouble, state: SinkState): boolean {
  return trouble === "failing" ? state.failure !== undefined : state.dead > 0;
}

/** How an episode moves on, or nothing if it stays as it is. */
export function nextStep(trouble: Trouble, last: Episode | undefined, state: SinkState, now: number): Step | undefined {
  const dead = trouble === "dead" ? state.dead : 0;
  const start = (isRelapse: boolean): Step => ({
    episode: { startedAt: now, isRelapse, calmSince: null, endedAt: null, dead, grewAt: now },
    announce: "start",
  });
  const present = isPresent(trouble, state);
  if (!last) return present ? start(false) : undefined;
  if (last.endedAt !== null) return present ? start(now - last.endedAt < RELAPSE_MS) : undefined;

  if (present) {
    const grew = dead > last.dead;
    if (grew && now - last.grewAt >= FRESH_DEATHS_MS) return start(false);
    if (dead === last.dead && last.calmSince === null) return undefined;
    return { episode: { ...last, calmSince: null, dead, grewAt: grew ? now : last.grewAt } };
  }
  // Dead letters that were replayed are not dealt with before one of them is delivered.
  if (trouble === "dead" && state.isRetrying) return undefined;
  const calmSince = last.calmSince ?? now;
  const calm = { ...last, calmSince, dead };
  if (!last.isRelapse || now - calmSince >= CALM_MS) return { episode: { ...calm, endedAt: now }, announce: "end" };
  return last.calmSince === null ? { episode: calm } : undefined;
}

function failingMessage({ sink, failure }: SinkState, because: string): string {
  const lead = `The sink ${sink} is failing${because}.`;
  if (failure?.hold === "stop") {
    return `${lead} Its alerts are kept, and none is sent until its settings change or you run: sidereal sinks retry ${sink}`;
  }
  if (failure?.hold === "probe") return `${lead} Its alerts are kept, and are sent once its set-up is mended`;
  return `${lead} Its alerts are being tried again`;
}

/** @param reason What the service said, for listeners who may know it. */
export function startNotice(trouble: Trouble, episode: Episode, state: SinkState, reason: string | undefined): Notice {
  const { sink, pending, dead } = state;
  const id = `${sink}:${episode.startedAt}`;
  const because = reason === undefined ? "" : ` (${reason})`;
  const data = { sink, pending, dead, reason: reason ?? null };
  if (trouble === "failing") return { id, type: "sink.failing", message: failingMessage(state, because), data };
  const letters = dead === 1 ? "a dead letter" : `${dead} dead letters`;
  const message = `The sink ${sink} has ${letters}${because}. To try again, run: sidereal deliveries replay --sink ${sink}`;
  return { id, type: "delivery.dead", message, data };
}

export function endNotice(trouble: Trouble, episode: Episode, { sink, pending, dead }: SinkState): Notice {
  const notice = { id: `${sink}:${episode.startedAt}`, data: { sink, pending, dead } };
  if (trouble === "failing") return { ...notice, type: "sink.recovered", message: `The sink ${sink} delivers again` };
  return { ...notice, type: "delivery.cleared", message: `The sink ${sink} has no dead letters left` };
}
