import { version } from "../../base/version.js";
import { base64 } from "../ledger/bytes.js";
import type { NodeView } from "./node-view.js";
import { INTERNAL_ERROR, internalError } from "./rpc-error.js";

const MAX_LATENCY_SECONDS = 30;
const PERCENTILES = [10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99];

/** As Go prints a duration: `45s`, `2m3s`, `1h0m0s`. */
function duration(seconds: number): string {
  const hours = seconds >= 3600 ? `${Math.floor(seconds / 3600)}h` : "";
  const minutes = seconds >= 60 ? `${Math.floor(seconds / 60) % 60}m` : "";
  return `${hours}${minutes}${seconds % 60}s`;
}

export function getHealth(view: NodeView) {
  // The sandbox has no clock but the chain's, so only a node that the chain has left behind can be stale.
  const latency = view.chain.tip.closeTime - view.latest.closeTime;
  if (view.faults.stalledAt !== undefined && latency > MAX_LATENCY_SECONDS) {
    const message = `latency (${duration(latency)}) since last known ledger closed is too high (>${MAX_LATENCY_SECONDS}s)`;
    throw internalError(`[${INTERNAL_ERROR}] ${message}`);
  }
  return { status: "healthy", ...view.range(String), ledgerRetentionWindow: view.retention };
}

export function getNetwork({ url, passphrase, latest }: NodeView) {
  return { friendbotUrl: `${url}/friendbot`, passphrase, protocolVersion: latest.protocolVersion };
}

export function getLatestLedger(view: NodeView) {
  const { hash, protocolVersion, sequence, closeTime, meta, bytes } = view.ledger(view.latest.sequence);
  const [headerXdr, metadataXdr] = [meta.value.ledgerHeader.header, view.meta(sequence, bytes)].map(base64);
  return { id: hash, protocolVersion, sequence, closeTime: String(closeTime), headerXdr, metadataXdr };
}

export function getVersionInfo({ latest }: NodeView) {
  const unbuilt = { commitHash: "", buildTimestamp: "", captiveCoreVersion: "" };
  return { version: `${version}-sidereal-sandbox`, ...unbuilt, protocolVersion: latest.protocolVersion };
}

function feeDistribution(view: NodeView, kind: "classic" | "soroban", window: number) {
  const ledgerCount = Math.min(window, view.latest.sequence - view.oldest.sequence + 1);
  const ledgers = Array.from({ length: ledgerCount }, (_, age) => view.chain.history.at(view.latest.sequence - age));
  const fees = ledgers.flatMap((ledger) => ledger.fees[kind]).sort((a, b) => a - b);
  const counts = new Map<number, number>();
  for (const fee of fees) counts.set(fee, (counts.get(fee) ?? 0) + 1);
  const [mode = 0] = [...counts].sort(([, a], [, b]) => b - a)[0] ?? [];
  const rank = (percent: number) => String(fees[Math.max(0, Math.ceil((percent * fees.length) / 100) - 1)] ?? 0);
  return {
    max: rank(100),
    min: rank(0),
    mode: String(mode),
    ...Object.fromEntries(PERCENTILES.map((percent) => [`p${percent}`, rank(percent)])),
    transactionCount: String(fees.length),
    ledgerCount,
  };
}

export function getFeeStats(view: NodeView) {
  return {
    sorobanInclusionFee: feeDistribution(view, "soroban", 50),
    inclusionFee: feeDistribution(view, "classic", 10),
    latestLedger: view.latest.sequence,
  };
}
