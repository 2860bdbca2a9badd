// What `keepAlive` would do now, for the commands that only look.
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { Database } from "../../store/database/database.js";
import { SqlKeepAliveStore } from "../../store/workers/keep-alive-store.js";
import { AccountReader } from "../../submit/channels/accounts.js";
import { DEFAULT_LOW_BALANCE_STROOPS } from "../../submit/channels/balances.js";
import { billedOperations } from "../../submit/fees/bidder.js";
import { BASE_FEE_STROOPS } from "../../submit/fees/fees.js";
import { NOBODY } from "../../submit/simulation/simulate.js";
import type { Worker } from "../../workers/definition/worker-schema.js";
import { roughXlm } from "../../workers/forecast/fee-limits.js";
import {
  costOfReaching,
  dailyRent,
  inDays,
  type KeepAliveConfig,
  type KeepTerms,
  keepTermsOf,
  ledgersLeft,
  levelsOf,
  ownLife,
  paysAhead,
} from "../../workers/forecast/keeping.js";
import { Surveyor } from "../../workers/forecast/survey.js";
import { longestPeriod } from "../../workers/upkeep/periods.js";
import { nextSlice } from "../../workers/upkeep/slice.js";
import { describeLife, noRoomTrouble, standingTroubles } from "../../workers/upkeep/troubles.js";
import { type Finding, failure, mistake, ok, warning } from "./inspect/finding.js";

export interface KeepAliveScene {
  readonly network: string;
  readonly settings: KeepAliveConfig & { readonly lowBalanceStroops?: number | undefined };
  readonly client: SorobanRpcClient;
  readonly database: Database | undefined;
  /** Those that the daemon fires or backstops. */
  readonly workers: readonly Worker[];
  readonly operator: string | undefined;
}

export type Outlook = Awaited<ReturnType<typeof outlookOf>>;

/** Throws `not_found` if the chain lacks the contract. */
export async function outlookOf(terms: KeepTerms, scene: KeepAliveScene, surveyor: Surveyor, tip: LedgerStamp) {
  const { network, database, workers } = scene;
  const contract = await surveyor.contract(terms.contractId);
  const periodMs = longestPeriod(workers, terms.contractId, tip);
  const isPaidAhead = paysAhead(contract, terms, periodMs);
  const known = database && (await new SqlKeepAliveStore(database).ownLife(network, terms.contractId));
  const levels = levelsOf(contract, terms, isPaidAhead ? ownLife(contract, periodMs, known) : 0);
  const isDue = ledgersLeft(contract) < levels.floor;
  /** What it takes to bring the contract up to its level, once, in stroops. */
  const catchUp = isDue ? costOfReaching(contract, levels.target) : 0;
  return { terms, contract, ...levels, isPaidAhead, isDue, catchUp };
}

function describe({ contract, floor, target, isPaidAhead, isDue, catchUp }: Outlook): string {
  const days = (ledgers: number) => `${inDays(ledgers, contract.settings)} days`;
  const parts = ["instance", "instance and code", "instance, executable reference and code"];
  const what = `its ${parts[contract.entries.length - 1]}`;
  const plan = isDue
    ? `would bring ${what} to ${days(target)} now, for about ${roughXlm(catchUp)}`
    : `would extend ${what} once under ${days(floor)} are left`;
  const why = isPaidAhead ? ", which spares a worker's call more rent than the cap allows" : "";
  return `${describeLife(contract)}; ${plan}${why}; keeping it costs about ${roughXlm(dailyRent(contract))} a day`;
}

async function* findingsOf(subject: string, outlook: Outlook, scene: KeepAliveScene): AsyncGenerator<Finding> {
  const { client, operator, settings } = scene;
  const { terms, contract, target, isDue } = outlook;
  yield ok(subject, describe(outlook));
  for (const { reason } of standingTroubles(contract, terms)) yield warning(subject, reason);

  const account = operator === undefined ? undefined : await new AccountReader(client).read(operator);
  const kept = settings.lowBalanceStroops ?? DEFAULT_LOW_BALANCE_STROOPS;
  const balance = account ? Number(account.state?.spendable ?? 0n) - kept : Infinity;
  const room = { fee_cap: terms.maxFeeStroops, budget: terms.dailyFeeStroops, balance };
  const bid = BASE_FEE_STROOPS * billedOperations(1, true);
  // A contract that is not due is priced as it will be when it is.
  const furthest = contract.settings.maxEntryTtl - 1;
  const request = { contract, target: isDue ? target : furthest, room, bid, operator: operator ?? NOBODY };
  const slice = ledgersLeft(contract) < furthest && (await nextSlice(client, request));
  if (!slice || slice.kind !== "no-room") return;
  const { reason } = noRoomTrouble(slice, terms);
  yield slice.limit === "balance" ? warning(subject, reason) : mistake(subject, reason);
}

/** Says what would be extended and what that costs. It simulates, and signs nothing. */
export async function* inspectKeepAlive(scene: KeepAliveScene): AsyncGenerator<Finding> {
  const surveyor = new Surveyor(scene.client);
  let tip: LedgerStamp | undefined;
  for (const terms of keepTermsOf(scene.settings)) {
    const subject = `keepAlive ${terms.contractId}`;
    try {
      tip ??= await scene.client.latest();
      yield* findingsOf(subject, await outlookOf(terms, scene, surveyor, tip), scene);
    } catch (error) {
      yield failure(subject, error);
    }
  }
}
