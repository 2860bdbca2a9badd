import { useLayoutEffect, useState } from "preact/hooks";
import { askChain } from "../../api/request.js";
import type { Contract } from "../../api/types.js";
import { useAction } from "../../api/use-action.js";

const CONTRACT_ID = /^C[A-Z2-7]{55}$/;

/** What a contract declares, read as soon as its id is whole. The last answer stays while it is asked for again. */
export function useLookup(network: string, contractId: string) {
  const lookup = useAction<void>();
  const [found, setFound] = useState<Record<string, Contract>>({});
  const path = `networks/${network}/contracts/${encodeURIComponent(contractId)}`;
  const look = () =>
    lookup.run(async () => {
      const contract = await askChain<Contract>(path);
      setFound((known) => ({ ...known, [path]: contract }));
    });

  useLayoutEffect(() => {
    lookup.reset();
    if (CONTRACT_ID.test(contractId)) look();
  }, [path]);

  return { contract: found[path], busy: lookup.busy, error: lookup.error, look };
}

export type Lookup = ReturnType<typeof useLookup>;
