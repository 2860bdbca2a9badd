import { getOrAdd } from "../../../base/get-or-add.js";
import { CONCERN_KINDS } from "../../../notify/concern-kinds.js";
import { byId } from "../../engine/resources/resources.js";
import type { DaemonParts } from "../findings/parts.js";
import { DAY_MS } from "../notice-day.js";
import { basisFinder } from "./basis.js";
import { type Finding, subjectOf } from "./finding.js";

/** Daemons with different configs can share a store. This says which of its concerns are one daemon's, just now. */
export class Scope {
  private readonly ids = new Map<string, ReadonlyMap<string, unknown>>();
  private readonly bases = new Map<string, ReturnType<typeof basisFinder>>();

  constructor(private readonly parts: DaemonParts) {}

  includes(finding: Finding): boolean {
    const { networks, context, desired } = this.parts;
    const { kind, id } = subjectOf(finding);
    if (kind === "daemon" || finding.type === "sink.stranded") return true;
    const own = context.signers.get(finding.network)?.publicKey;
    if (own !== undefined && own !== (finding.operator ?? own)) return false;
    if (kind === "network" || kind === "account") return networks.has(finding.network);
    return getOrAdd(this.ids, kind, () => byId(desired().listed, `${kind}s`)).has(id);
  }

  /** Whether a remembered concern has been outlived: by a day without a repeat, by an edit, or by a removal. */
  isOver(finding: Finding): boolean {
    const { networks, context, peers } = this.parts;
    const { type, network, basis, happenedAt = 0 } = finding;
    if (CONCERN_KINDS[type].remembered === "recurring" && context.clock.date() - happenedAt > DAY_MS) return true;
    const engine = networks.get(network);
    const present = engine && basis && getOrAdd(this.bases, network, () => basisFinder(engine))(finding);
    if (present) return present !== basis;
    return !this.includes(finding) && !peers.hasStrangers;
  }
}
