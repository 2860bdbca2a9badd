import type { Clock } from "../../../base/clock.js";
import { isConcernType } from "../../../notify/concern-kinds.js";
import type { Notice } from "../../../notify/notice.js";

const OWN_INCIDENTS = 5;
const QUIET_MS = 300_000;

/**
 * Many workers that have the same trouble at one time have one cause, such as an outage. Each one's sinks are still
 * told, but after the first few the notices are marked, and a pager takes those for one incident.
 */
export class Bursts {
  private readonly byType = new Map<string, { workers: Set<string>; lastAt: number }>();

  constructor(private readonly clock: Pick<Clock, "now">) {}

  marked(notice: Notice): Notice {
    const { type, workerId } = notice;
    if (workerId === undefined || !isConcernType(type)) return notice;
    const now = this.clock.now();
    const last = this.byType.get(type);
    const workers = last && now - last.lastAt < QUIET_MS ? last.workers : new Set<string>();
    if (workers.size < OWN_INCIDENTS) workers.add(workerId);
    this.byType.set(type, { workers, lastAt: now });
    return workers.has(workerId) ? notice : { ...notice, data: { ...notice.data, burst: true } };
  }
}
