import { z } from "zod";

// Nodes send some integers as numbers and some as strings, and which ones differs by method and version.
const digits = z.string().regex(/^\d{1,19}$/);
const whole = z.union([z.int().nonnegative(), digits.transform(Number).pipe(z.int())]);
const stroops = z.union([digits, z.int().nonnegative().transform(String)]);
const hash = z.string().regex(/^[0-9a-f]{64}$/);
const xdr = z.string();

/** Go writes an empty list as null, or leaves it out. */
const list = <T extends z.ZodType>(item: T) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const range = {
  latestLedger: whole,
  latestLedgerCloseTime: whole,
  oldestLedger: whole,
  oldestLedgerCloseTime: whole,
};

const event = z.object({
  type: z.enum(["contract", "system"]),
  id: z.string().regex(/^\d{19}-\d{10}$/),
  ledger: whole,
  ledgerClosedAt: z.iso.datetime({ offset: true }),
  contractId: z.string(),
  txHash: hash,
  transactionIndex: whole.optional(),
  operationIndex: whole.optional(),
  inSuccessfulContractCall: z.boolean().optional(),
  topic: list(xdr),
  value: xdr,
});

const applied = {
  status: z.enum(["SUCCESS", "FAILED"]),
  txHash: hash,
  ledger: whole,
  createdAt: whole,
  applicationOrder: whole,
  feeBump: z.boolean().default(false),
  envelopeXdr: xdr,
  resultXdr: xdr,
  resultMetaXdr: xdr,
  diagnosticEventsXdr: list(xdr),
};

const feeDistribution = z.object({
  min: stroops,
  mode: stroops,
  p10: stroops,
  p20: stroops,
  p30: stroops,
  p40: stroops,
  p50: stroops,
  p60: stroops,
  p70: stroops,
  p80: stroops,
  p90: stroops,
  p95: stroops,
  p99: stroops,
  max: stroops,
  transactionCount: whole,
  ledgerCount: whole,
});

/** What each method must answer. Members that are not listed are dropped. */
export const answers = {
  getHealth: z.object({
    ...range,
    status: z.literal("healthy"),
    latestLedgerCloseTime: whole.optional(),
    oldestLedgerCloseTime: whole.optional(),
    ledgerRetentionWindow: whole.optional(),
  }),
  getNetwork: z.object({ passphrase: z.string().min(1), protocolVersion: whole, friendbotUrl: z.string().optional() }),
  getVersionInfo: z.object({ version: z.string() }),
  getLatestLedger: z.object({
    id: z.string(),
    sequence: whole,
    protocolVersion: whole,
    closeTime: whole.optional(),
    headerXdr: xdr.optional(),
    metadataXdr: xdr.optional(),
  }),
  getLedgers: z.object({
    ...range,
    ledgers: list(z.object({ hash, sequence: whole, ledgerCloseTime: whole, headerXdr: xdr, metadataXdr: xdr })),
    cursor: z.string(),
  }),
  getTransactions: z.object({
    transactions: list(z.object(applied)),
    cursor: z.string(),
    latestLedger: whole,
    latestLedgerCloseTimestamp: whole,
    oldestLedger: whole,
    oldestLedgerCloseTimestamp: whole,
  }),
  getEvents: z.object({ ...range, events: list(event), cursor: z.string().regex(/^\d{19}-\d{10}$/) }),
  getTransaction: z.discriminatedUnion("status", [
    z.object({ ...range, status: z.literal("NOT_FOUND") }),
    z.object({ ...range, ...applied }),
  ]),
  getLedgerEntries: z.object({
    entries: list(z.object({ key: xdr, xdr, lastModifiedLedgerSeq: whole, liveUntilLedgerSeq: whole.optional() })),
    latestLedger: whole,
  }),
  getFeeStats: z.object({ sorobanInclusionFee: feeDistribution, inclusionFee: feeDistribution, latestLedger: whole }),
  simulateTransaction: z.object({
    latestLedger: whole,
    error: z.string().optional(),
    transactionData: xdr.nullish().transform((data) => data || undefined),
    minResourceFee: stroops.optional(),
    results: list(z.object({ xdr, auth: list(xdr) })),
    events: list(xdr),
    restorePreamble: z.object({ transactionData: xdr, minResourceFee: stroops }).optional(),
  }),
  sendTransaction: z.object({
    status: z.enum(["PENDING", "DUPLICATE", "TRY_AGAIN_LATER", "ERROR"]),
    hash,
    latestLedger: whole,
    latestLedgerCloseTime: whole,
    errorResultXdr: xdr.optional(),
    diagnosticEventsXdr: list(xdr),
  }),
};

export type Method = keyof typeof answers;
export type Answer<M extends Method> = z.output<(typeof answers)[M]>;

export type RpcEvent = z.output<typeof event>;
export type RpcTransaction = Answer<"getTransactions">["transactions"][number];
export type RpcLedgerEntry = Answer<"getLedgerEntries">["entries"][number];

/** Looking up a transaction that cannot exist is the smallest answer that has close times on every version. */
export const TIP_PROBE = { method: "getTransaction", params: { hash: "0".repeat(64) } } as const;

/** A cursor excludes `startLedger`. */
export interface PageParams {
  startLedger?: number;
  pagination?: { cursor?: string; limit?: number };
}

export interface EventFilter {
  type?: "contract" | "system" | "contract,system";
  contractIds?: readonly string[];
  /** Each segment is an ScVal in base64, `*`, or a final `**`. */
  topics?: readonly (readonly string[])[];
}

export interface EventParams extends PageParams {
  /** Exclusive, and not allowed with a cursor. */
  endLedger?: number;
  filters?: readonly EventFilter[];
}

export interface SimulateParams {
  transaction: string;
  resourceConfig?: { instructionLeeway: number };
  authMode?: "enforce" | "record" | "record_allow_nonroot";
  useUpgradedAuth?: boolean;
}
