/** What a network's validators would have voted on. */
export const BASE_FEE = 100n;
export const LEDGER_SECONDS = 5;
export const NETWORK_SETTINGS = {
  baseReserve: 5_000_000,
  minTemporaryTtl: 720,
  minPersistentTtl: 120_960,
  maxEntryTtl: 3_110_400,
};
export const MAX_INT64 = 2n ** 63n - 1n;
