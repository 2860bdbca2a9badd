import { assetEntries } from "../catalogs/asset-interface.js";
import { compileSpec } from "./compile-spec.js";
import type { ContractSpec, Spec } from "./spec.js";

/** What it takes to call a Stellar Asset Contract. Its events depend on the network, and are the catalog's to decode. */
export const assetContractSpec: ContractSpec = compileSpec(assetEntries);

/** The functions and error names behind a spec. The `classic` and `raw` catalogs have none. */
export function callable(spec: Spec): ContractSpec | undefined {
  if (!("catalog" in spec)) return spec;
  return spec.catalog === "stellar-asset" ? assetContractSpec : undefined;
}
