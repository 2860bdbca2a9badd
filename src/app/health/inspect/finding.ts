import { InputError, SiderealError } from "../../../base/errors.js";

export interface Finding {
  readonly status: "ok" | "warning" | "error";
  readonly subject: string;
  readonly detail: string;
  /** The error is in the config, not in a network or a store. */
  readonly mistake?: boolean;
}

export const ok = (subject: string, detail: string): Finding => ({ status: "ok", subject, detail });
export const warning = (subject: string, detail: string): Finding => ({ status: "warning", subject, detail });

export function mistake(subject: string, detail: string): Finding {
  return { status: "error", subject, detail, mistake: true };
}

export function failure(subject: string, error: unknown): Finding {
  if (!(error instanceof SiderealError)) throw error;
  const detail = [error.message, error.hint].filter(Boolean).join(". ");
  return { status: "error", subject, detail, mistake: error instanceof InputError };
}
