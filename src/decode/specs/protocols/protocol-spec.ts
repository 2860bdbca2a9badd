import type { ContractSpec, EventPlan, Spec } from "../spec.js";

export const PROTOCOLS = ["blend", "soroswap", "aquarius"] as const;

export type ProtocolName = (typeof PROTOCOLS)[number];

/** Stands for the ready spec of a protocol's events. Users write the name alone. */
export interface ProtocolInput {
  readonly protocol: ProtocolName;
}

export interface ProtocolSpec extends ContractSpec {
  /** For layouts that two of a protocol's contracts share, so that only a contract's own spec tells which is meant. */
  readonly withImported?: (imported: ReadonlyMap<string, Spec>) => ContractSpec;
}

export function protocolNamed(name: unknown): ProtocolInput | undefined {
  const protocol = PROTOCOLS.find((known) => typeof name === "string" && known === name.toLowerCase());
  return protocol && { protocol };
}

/** A ready spec, told of the specs that were imported for the listed contracts. Any other spec stays as it is. */
export function withImported(spec: Spec | ProtocolSpec, imported: ReadonlyMap<string, Spec>): Spec {
  return "withImported" in spec && spec.withImported ? spec.withImported(imported) : spec;
}

/** Whether a ready spec's event has a name that unrelated contracts use too, so that a misfit is rarely an upgrade. */
export function hasCommonName(plan: EventPlan): boolean {
  return "hasCommonName" in plan;
}
