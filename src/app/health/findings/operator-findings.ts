import { DEFAULT_LOW_BALANCE_STROOPS } from "../../../submit/channels/balances.js";
import { inLumens } from "../../../submit/fees/lumens.js";
import { CheckedSigner } from "../../../submit/signers/checked-signer.js";
import type { NetworkEngine } from "../../engine/network-engine.js";
import { type Finding, findingOf } from "../concerns/finding.js";

function* ofAccounts({ context, workers }: NetworkEngine): Generator<Finding> {
  const { network, signers, settings } = context;
  const signer = signers.get(network);
  if (signer instanceof CheckedSigner && signer.problem) {
    const message = `The signer of ${network} does not sign, so calls wait until it does: ${signer.problem}`;
    yield { type: "operator.signer_down", network, message, data: { operator: signer.publicKey } };
  }
  const { lowBalanceStroops = DEFAULT_LOW_BALANCE_STROOPS } = settings;
  for (const [account, spendable] of workers.submitter?.balances ?? []) {
    if (spendable >= lowBalanceStroops) continue;
    const left = `${account} has ${inLumens(spendable)} left for fees on ${network}`;
    const message = `${left}, under the threshold of ${inLumens(BigInt(lowBalanceStroops))}`;
    yield { type: "operator.low_balance", network, message, data: { account } };
  }
}

/** What is wrong with the operator's key and accounts, and with what it pays for beside its calls. */
export function operatorFindings(engine: NetworkEngine): Finding[] {
  const { context, workers, keeper } = engine;
  const standing = [
    ...workers.unusableAccounts,
    ...(workers.channels?.troubles() ?? []),
    ...(workers.anchors.keeper?.troubles() ?? []),
    ...workers.feeWatch.troubles(),
    ...keeper.troubles(),
  ];
  const found = [...ofAccounts(engine), ...standing.flatMap((notice) => findingOf(context.network, notice) ?? [])];
  return found.map((finding) => ({ ...finding, operator: workers.submitter?.operator }));
}
