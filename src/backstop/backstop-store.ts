import type { Intervention } from "./decision.js";
import type { BackstopSubscription } from "./subscription.js";

export interface StoredSubscription extends BackstopSubscription {
  /** Unix milliseconds. */
  readonly createdAt: number;
  readonly cancelledAt?: number;
}

export interface BackstopStore {
  /** Adds or changes subscriptions. One that was cancelled stays cancelled. */
  save(subscriptions: readonly BackstopSubscription[]): Promise<void>;
  get(subscriptionId: string): Promise<StoredSubscription | undefined>;
  /** False if there is no such subscription. */
  cancel(subscriptionId: string): Promise<boolean>;
  /** Keeps the latest try for each subscription and window. */
  record(intervention: Intervention): Promise<void>;
}
