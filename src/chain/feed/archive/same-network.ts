import { InputError } from "../../../base/errors.js";
import { closedTooEarly } from "../../close-times.js";
import { type LedgerHistory, unlessUnreadable } from "../../ledger/history.js";
import type { LedgerView } from "../../ledger/views.js";
import { knownNetwork } from "../../networks.js";
import type { LedgerBounds, SorobanRpcClient } from "../../rpc/client.js";
import { hasCode } from "../../rpc/rpc-error.js";
import { ArchiveNodes } from "./archive-nodes.js";

/** What showed that an archive holds the endpoints' chain. With `pace` they have no ledger in common to compare. */
type Evidence = "hash" | "close-time" | "pace" | "never-reset" | "nothing-readable";

const TRUST_MS = 600_000;
/** The oldest ledger is dropped at the next close, so a later one is compared. */
const CLEAR_OF_EDGE = 10;

const compared = new WeakMap<LedgerHistory, { client: SorobanRpcClient; evidence: Evidence; at: number }>();

/**
 * Throws `wrong_network` unless the archive holds the chain that the endpoints serve. A passphrase is not enough: a
 * test network keeps its passphrase through a reset, and numbers its ledgers from the start again.
 */
export async function assertSameNetwork(
  client: SorobanRpcClient,
  archive: LedgerHistory,
  signal?: AbortSignal,
): Promise<Evidence> {
  const now = client.pool.clock.now();
  const known = compared.get(archive);
  if (known?.client === client && now - known.at < TRUST_MS) return known.evidence;
  const served = await client.networkPassphrase(signal);
  const archived = await archive.networkPassphrase(signal);
  if (served !== archived) {
    throw new InputError("wrong_network", `The archive holds "${archived}", and the endpoints serve "${served}"`);
  }
  const evidence = await new Comparison(client, archive, signal).run(served);
  if (evidence !== "nothing-readable") compared.set(archive, { client, evidence, at: now });
  return evidence;
}

function otherChain(proof: string): InputError {
  return new InputError("wrong_network", `The archive holds another chain than the endpoints serve: ${proof}`, {
    hint: "A test network keeps its passphrase through a reset. Give an archive from after the last one, which reaches the endpoints' ledgers.",
  });
}

class Comparison {
  constructor(
    private readonly client: SorobanRpcClient,
    private readonly archive: LedgerHistory,
    private readonly signal?: AbortSignal,
  ) {}

  async run(passphrase: string): Promise<Evidence> {
    const nodes = await this.client.bounds(this.signal);
    // Most archives are up to date, and one ledger is found much sooner than the ends of a remote store.
    const recent = await this.archived(Math.min(nodes.oldest.sequence + CLEAR_OF_EDGE, nodes.latest.sequence));
    if (recent && (await this.hashAgrees(recent, nodes))) return "hash";

    const held = await this.archive.bounds(this.signal).catch(unlessUnreadable);
    if (!held) return "nothing-readable";
    const newest = recent ? undefined : await this.archived(Math.min(held.latest.sequence, nodes.latest.sequence));
    if (newest && (await this.hashAgrees(newest, nodes))) return "hash";
    if (await this.closeTimeAgrees(nodes)) return "close-time";
    if (knownNetwork(passphrase) === "mainnet") return "never-reset";
    this.assertPace(held, nodes);
    return "pace";
  }

  private async archived(sequence: number): Promise<LedgerView | undefined> {
    try {
      for await (const ledger of this.archive.ledgers({ from: sequence, to: sequence }, this.signal)) return ledger;
      return undefined;
    } catch (error) {
      return unlessUnreadable(error);
    }
  }

  /** False if no endpoint tells this ledger's hash. */
  private async hashAgrees({ sequence, hash }: LedgerView, nodes: LedgerBounds): Promise<boolean> {
    const served =
      sequence + 1 === nodes.oldest.sequence
        ? (await this.header(sequence + 1))?.previousHash
        : (await this.header(sequence))?.hash;
    if (served === undefined) return false;
    if (served === hash) return true;
    throw otherChain(`ledger ${sequence} has the hash ${hash} in it, and ${served} on them`);
  }

  /** An archive must stay of use beside endpoints whose getLedgers fails. */
  private header(sequence: number) {
    return ArchiveNodes.of(this.client)
      .find(sequence, this.signal)
      .catch((error: unknown) => {
        if (hasCode(error, "rpc_unavailable")) return undefined;
        throw error;
      });
  }

  /** False if the archive has neither end of the endpoints' range. */
  private async closeTimeAgrees({ oldest, latest }: LedgerBounds): Promise<boolean> {
    for (const { sequence, closeTime } of [oldest, latest]) {
      const ledger = await this.archived(sequence);
      if (!ledger) continue;
      if (ledger.closeTime === closeTime) return true;
      throw otherChain(`they give ledger ${sequence} different close times`);
    }
    return false;
  }

  private assertPace(held: LedgerBounds, nodes: LedgerBounds): void {
    const [earlier, later] =
      held.latest.sequence < nodes.oldest.sequence ? [held.latest, nodes.oldest] : [nodes.oldest, held.latest];
    if (earlier.closeTime <= later.closeTime && !closedTooEarly(earlier, later, [held, nodes])) return;
    throw otherChain(`the close times of ledgers ${earlier.sequence} and ${later.sequence} do not fit one chain`);
  }
}
