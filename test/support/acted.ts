import { eventually } from "./daemon.js";

/**
 * Waits until a daemon has judged the newest ledger, and has sent a call in it or has none to send. Ledgers that closed
 * sooner could outrun its transactions on a busy machine.
 */
export async function acted(sandbox, { context, workers: { runner, verifier, submitter, channels } }) {
  const { sequence } = sandbox.latest;
  await context.tip.current();
  await eventually(() => {
    const accounts = [submitter.operator, ...(channels?.accounts() ?? [])];
    const hasSent = accounts.some((account) => sandbox.chain.queue.holds(account));
    const isIdle = runner.hasServed(sequence) && runner.status().inFlight === 0;
    return verifier.status().through === sequence && (hasSent || isIdle);
  }).toBe(true);
}
