/** Ways in which a node can misbehave. All are off unless set, except `cursorBugs`. */
export interface Faults {
  /** Stay this many ledgers behind, and report healthy. */
  lag?: number;
  /** Be a balancer: requests go in turn to nodes that lag by these many ledgers. */
  balancer?: number[];
  /** Never get past this ledger. getHealth fails once it is more than 30 s behind the chain. */
  stalledAt?: number;
  /** Keep only this many ledgers. */
  retention?: number;
  /** Be an archive node: serve getLedgers, and only that, below `retention`, but for the `missing` ledgers. */
  datastore?: { from?: number; missing?: number[] };
  /** Claim to be on another network. */
  networkPassphrase?: string;
  /** Reset the connection. */
  down?: boolean;
  /** Never answer. */
  hang?: boolean;
  /** Time out on reads that ask for too much. */
  slow?: {
    /** Any page with a higher limit. */
    pageOver?: number;
    /** getEvents over more ledgers. A page that follows a cursor counts as 10,000. */
    scanOver?: number;
    /** getEvents with a topic filter and no contract. */
    topicsAlone?: boolean;
    /** The node's error -32001 (the default), a gateway's HTTP 504, or no answer. */
    as?: "error" | "gateway" | "hang";
  };
  /** Answer HTTP 429, or with `code` that JSON-RPC error under HTTP 200. `retryAfter` (seconds) adds Retry-After. */
  rateLimit?: { retryAfter?: number; code?: number };
  /** Answer HTTP 403, with a body that says that the quota is spent. */
  quotaSpent?: boolean;
  /** Send JSON-RPC errors under this HTTP status, as some gateways do. */
  errorStatus?: number;
  /** Answer with this HTTP status and a body that is not JSON. */
  httpError?: number;
  /** Carry out the request, then reset the connection. */
  loseAnswer?: boolean;
  /** With false, getTransactions lacks two bugs of real nodes: a cursor that moves back at the tip, and "0" beyond it. */
  cursorBugs?: boolean;
  /** With false, record no events for fees or classic operations. */
  classicEvents?: boolean;
  /** Reverse each page of events, and leave the second item out of each page of transactions or ledgers. */
  inconsistentPage?: boolean;
  /** Serve these ledgers' meta, and their transactions' meta, with a version that no decoder knows. */
  undecodable?: number[];
  /** Answer PENDING and forget the transaction. */
  dropTransactions?: boolean;
  /** Answer TRY_AGAIN_LATER to every transaction. */
  tryAgainLater?: boolean;
  /** Answer a simulation that needs archived entries with a `restorePreamble`, as before protocol 23. */
  restorePreamble?: boolean;
  /** Lose touch with core: simulations answer `Error(Storage, MissingValue)`, and getLedgerEntries fails. */
  coreAway?: boolean;
  /** Answer every simulation with `preflight queue full`. */
  preflightQueueFull?: boolean;
  /** Simulate a call as needing only this share of its instructions, as if it grew dearer before its ledger. */
  instructionShare?: number;
  /** Answer with this result instead. */
  result?: unknown;
  /** Answer with this JSON-RPC error instead. */
  error?: { code: number; message: string };
}

export interface RpcRequest {
  method: string;
  params?: unknown;
}

export interface NodeFaults extends Faults {
  /** Runs before each request. What it returns is added to the node's faults for that request alone. */
  onRequest?: (request: RpcRequest) => Faults | void | Promise<Faults | void>;
}
