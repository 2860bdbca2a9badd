import { z } from "zod";

export const INVALID_REQUEST = -32600;
export const INTERNAL_ERROR = -32603;

export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: string,
  ) {
    super(message);
  }
}

export const invalidRequest = (message: string) => new RpcError(INVALID_REQUEST, message);
export const invalidParams = (message: string, data?: string) => new RpcError(-32602, message, data);
export const internalError = (message: string) => new RpcError(INTERNAL_ERROR, message);
export const badParameters = (detail: string) => invalidParams("invalid parameters", detail);

/** Go reads null, and an absent member, as the type's zero value. */
export const zeroed = <T>(schema: z.ZodType<T>, zero: NoInfer<T>) =>
  schema.nullish().transform((value) => value ?? zero);
export const uint32 = zeroed(z.uint32(), 0);
export const text = zeroed(z.string(), "");

const format = z.object({ xdrFormat: z.enum(["", "base64"], "the sandbox serves only base64").nullish() });

export function parseParams<T>(schema: z.ZodType<T>, params: unknown): T {
  const parsed = schema.safeParse(params ?? {});
  if (!parsed.success) throw badParameters(z.prettifyError(parsed.error));
  const { error } = format.safeParse(params ?? {});
  if (error) throw badParameters(z.prettifyError(error));
  return parsed.data;
}
