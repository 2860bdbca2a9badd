import { type Dispatcher, getGlobalDispatcher } from "undici";
import { getOrAdd } from "../get-or-add.js";
import { ProxiedRequest, proxyAgent } from "./proxied-request.js";
import { type HttpProxy, proxyFor } from "./proxy-settings.js";

/** One for each proxy, so that requests share its connections. */
const agents = new Map<string, Dispatcher>();

const agentOf = (proxy: HttpProxy) => getOrAdd(agents, JSON.stringify(proxy), () => proxyAgent(proxy));

/** Chooses the route for each hop, since a redirect may lead from a host that needs no proxy to one that does. */
export const proxyFetch: typeof fetch = async (input, init) => {
  let proxied: ProxiedRequest | undefined;
  let badSetting: unknown;
  const dispatch: Dispatcher["dispatch"] = (options, handler) => {
    try {
      const proxy = proxyFor(new URL(String(options.origin)));
      proxied = proxy && new ProxiedRequest(proxy, agentOf(proxy));
    } catch (error) {
      // fetch would bury it under "fetch failed".
      badSetting = error;
      throw error;
    }
    return (proxied?.dispatcher ?? getGlobalDispatcher()).dispatch(options, handler);
  };
  try {
    return await fetch(input, { ...init, dispatcher: { dispatch } } as RequestInit);
  } catch (error) {
    throw badSetting ?? proxied?.explain(error) ?? error;
  }
};
