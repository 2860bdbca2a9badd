import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import type { Clock } from "../../../base/clock.js";
import { SiderealError } from "../../../base/errors.js";
import { getOrAdd } from "../../../base/get-or-add.js";
import { within } from "../../../base/within.js";
import type { SorobanRpcClient } from "../../../chain/rpc/client.js";
import { NOBODY, simulateCall } from "../../../submit/simulation/simulate.js";
import type { StateReader, ViewCall } from "../../../watch/conditions/compile-read.js";
import type { LiveEntry } from "../../../watch/conditions/entry-reads.js";

const KEYS_PER_REQUEST = 200;
/** Workers share the endpoints, and their calls have deadlines. */
const REQUESTS_AT_ONCE = 4;
/** The pool tries for minutes, during which a failure would not show. */
const PATIENCE_MS = 15_000;

type Found = Promise<ReadonlyMap<string, LiveEntry>>;

/**
 * Reads the state as of one ledger or later, for any number of conditions. Keys that are asked for together go in one
 * request, and nothing is asked for twice. A simulation takes only one call.
 */
export function stateReader(
  client: SorobanRpcClient,
  options: { minLedger?: number; signal?: AbortSignal },
  clock?: Clock,
): StateReader {
  const inTurn = pLimit(REQUESTS_AT_ONCE);
  let isOverdue = false;
  /** A request that is given up on goes on, since only its end makes the pool turn to another endpoint. */
  const limit = <Answer>(request: () => Promise<Answer>) =>
    inTurn(async () => {
      const answer = isOverdue ? undefined : await within(PATIENCE_MS, request(), clock);
      if (answer !== undefined) return answer;
      isOverdue = true;
      const message = `The node did not answer in ${PATIENCE_MS / 1000} s`;
      throw new SiderealError("condition_unreadable", message, { retryable: true });
    });
  const byKey = new Map<string, Found>();
  const byCall = new Map<string, Promise<Buffer>>();
  let filling: { keys: string[]; found: Found } | undefined;

  const fetch = async (keys: string[]): Found => {
    await nextTurn();
    if (filling?.keys === keys) filling = undefined;
    const { entries, latestLedger } = await limit(() => client.getLedgerEntries(keys, options));
    return new Map(
      entries.map(({ key, xdr, liveUntilLedgerSeq = 0 }) => [
        key,
        { key, xdr, ledgersLeft: Math.max(0, liveUntilLedgerSeq - latestLedger) },
      ]),
    );
  };
  const join = (key: string): Found => {
    if (!filling || filling.keys.length === KEYS_PER_REQUEST) {
      const keys: string[] = [];
      filling = { keys, found: fetch(keys) };
    }
    filling.keys.push(key);
    return filling.found;
  };
  const simulate = async (call: ViewCall) => {
    const simulation = await simulateCall(client, { ...call, ...options, source: NOBODY });
    if (simulation.status === "ok") return simulation.result;
    const retryable = simulation.status === "failed" && simulation.retryable;
    throw new SiderealError("condition_unreadable", simulation.reason, { retryable });
  };

  return {
    entries: (keys) => Promise.all(keys.map(async (key) => (await getOrAdd(byKey, key, () => join(key))).get(key))),
    call: (call) =>
      getOrAdd(byCall, `${call.contractId} ${call.functionName} ${call.encodedArgs.join()}`, () =>
        limit(() => simulate(call)),
      ),
  };
}
