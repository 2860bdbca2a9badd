import { xdr } from "@stellar/stellar-sdk";
import { z } from "zod";
import type { Applied, Simulation } from "../host.js";

function base64<T>(type: { fromXdr(text: string, format: "base64"): T }) {
  return z.string().transform((text) => type.fromXdr(text, "base64"));
}

function optional<T>(schema: z.ZodType<T>) {
  return schema.nullish().transform((value) => value ?? undefined);
}

function list<T>(schema: z.ZodType<T>) {
  return z.array(schema).default(() => []);
}

const stroops = z.string().transform(BigInt);
const sorobanData = base64<xdr.SorobanTransactionData>(xdr.SorobanTransactionData);
const returnValue = optional(base64<xdr.ScVal>(xdr.ScVal));
const diagnostics = list(base64<xdr.DiagnosticEvent>(xdr.DiagnosticEvent));
const changes = list(
  z.object({
    key: base64<xdr.LedgerKey>(xdr.LedgerKey),
    after: optional(z.object({ entry: base64<xdr.LedgerEntry>(xdr.LedgerEntry), liveUntil: optional(z.number()) })),
  }),
);

export const memoryCostsAnswer = z.array(base64<xdr.ContractCostParamEntry>(xdr.ContractCostParamEntry));

export const feeAnswer = optional(stroops);

export const simulationAnswer: z.ZodType<Simulation> = z.discriminatedUnion("ok", [
  z.object({
    ok: z.literal(true),
    sorobanData,
    returnValue,
    auth: list(base64<xdr.SorobanAuthorizationEntry>(xdr.SorobanAuthorizationEntry)),
    diagnostics,
    changes,
    restore: optional(sorobanData),
  }),
  z.object({ ok: z.literal(false), error: z.string(), diagnostics }),
]);

export const appliedAnswer: z.ZodType<Applied> = z.discriminatedUnion("code", [
  z.object({
    code: z.literal("success"),
    returnValue,
    changes,
    events: list(base64<xdr.ContractEvent>(xdr.ContractEvent)),
    diagnostics,
    refundableFee: stroops,
    rentFee: stroops,
  }),
  z.object({ code: z.enum(["malformed", "trapped", "resourceLimitExceeded", "entryArchived"]), diagnostics }),
]);
