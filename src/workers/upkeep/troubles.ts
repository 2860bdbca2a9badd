// What `keepAlive` cannot do, in the words of both its notices and `sidereal check`.
import type { Notice } from "../../notify/notice.js";
import { roomyCap } from "../../submit/fees/fees.js";
import { roughXlm } from "../forecast/fee-limits.js";
import { type ContractLife, dailyRent, inDays, isArchived, type KeepTerms, ledgersLeft } from "../forecast/keeping.js";
import { SIMULATION_MARGIN } from "../forecast/rent.js";
import type { Limit, NoRoom } from "./slice.js";

export interface Trouble {
  readonly cause: Limit | "rent" | "lifetime" | "missing" | "no_key" | "signer" | "busy" | "skipped" | "failure";
  readonly reason: string;
}

export function describeLife(contract: ContractLife): string {
  if (contract.entries.some(isArchived)) return "is archived";
  return `has ${inDays(ledgersLeft(contract), contract.settings)} days left`;
}

export function noRoomTrouble({ step, limit, needed }: NoRoom, terms: KeepTerms): Trouble {
  const enough = roomyCap(needed, terms.feeMultiplier);
  const budget = `its dailyFeeStroops of ${terms.dailyFeeStroops}`;
  const why = {
    fee_cap: `is over the cap of ${terms.maxFeeStroops}. Raise the network's maxFeeStroops to ${enough}`,
    budget:
      needed > terms.dailyFeeStroops
        ? `is over ${budget}. Raise that to ${enough}`
        : `is more than is left today of ${budget}. It goes on after midnight UTC`,
    balance: "would take the operator below lowBalanceStroops. Fund its account",
  }[limit];
  const what = step === "restore" ? "Restoring it" : "Another hour of life";
  return { cause: limit, reason: `${what} needs ${needed} stroops, which ${why}` };
}

/** What is wrong with the terms, whether or not anything is due. */
export function standingTroubles(contract: ContractLife, terms: KeepTerms): Trouble[] {
  const troubles: Trouble[] = [];
  const rent = dailyRent(contract);
  if (rent * SIMULATION_MARGIN > terms.dailyFeeStroops) {
    const enough = roomyCap(rent * SIMULATION_MARGIN, terms.feeMultiplier);
    const reason = `Its rent is about ${roughXlm(rent)} a day, which its dailyFeeStroops of ${terms.dailyFeeStroops} cannot be relied on to pay. Raise that to ${enough}`;
    troubles.push({ cause: "rent", reason });
  }
  const longest = inDays(contract.settings.maxEntryTtl, contract.settings);
  if (terms.belowDays >= longest) {
    const reason = `The network lets no entry live over ${longest} days, so it is kept near that and not above ${terms.belowDays}. Lower belowDays`;
    troubles.push({ cause: "lifetime", reason });
  }
  return troubles;
}

/** It repeats once a day for each contract and cause. */
export function troubleNotice(
  contractId: string,
  { cause, reason }: Trouble,
  day: number,
  contract?: ContractLife,
): Notice {
  const daysLeft = contract ? inDays(ledgersLeft(contract), contract.settings) : null;
  const life = contract ? `, which ${describeLife(contract)}` : "";
  return {
    id: `${contractId}:${cause}:${day}`,
    type: "operator.keep_alive_failed",
    message: `keepAlive falls short for ${contractId}${life}. ${reason}`,
    data: { kind: "contract", id: contractId, cause, daysLeft },
  };
}
