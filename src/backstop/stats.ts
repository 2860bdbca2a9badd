export interface BackstopStats {
  /** Every look at a window, whatever came of it: being ready is what a backstop costs. */
  readonly windowsWatched: number;
  readonly windowsWaiting: number;
  readonly windowsNoIntervention: number;
  readonly windowsPrimaryWon: number;
  readonly interventions: number;
  readonly submissionFailures: number;
  readonly notificationFailures: number;
}

/** The counter for each outcome. */
export const COUNTERS = {
  waiting: "windowsWaiting",
  "no-intervention": "windowsNoIntervention",
  "primary-won": "windowsPrimaryWon",
  intervened: "interventions",
  "submission-failed": "submissionFailures",
} as const;

export function noStats(): Record<keyof BackstopStats, number> {
  return {
    windowsWatched: 0,
    windowsWaiting: 0,
    windowsNoIntervention: 0,
    windowsPrimaryWon: 0,
    interventions: 0,
    submissionFailures: 0,
    notificationFailures: 0,
  };
}
