/** A node that only lags, as after a failover, is closer than this. */
const LAG_LEDGERS = 20;

/**
 * Says so if the endpoints' chain ends well before the store's cursor. The source takes that for a node that lags and
 * waits, while the tip moves and looks healthy. It is what a sandbox that was started again looks like.
 */
export function chainBehind(
  network: string,
  { tip, cursor, startLedger }: { tip: number; cursor: number; startLedger?: unknown },
): { message: string; hint: string } | undefined {
  const waitsForStart = cursor + 1 === startLedger;
  if (cursor - tip <= LAG_LEDGERS || waitsForStart) return undefined;
  return {
    message: `The endpoints of ${network} end at ledger ${tip}, and the store has already read up to ${cursor}, so nothing new is seen`,
    hint: "If the network was reset or the sandbox restarted, start with a new store. Otherwise use a node that is in sync.",
  };
}
