export interface ErrorOptions {
  /** What to do next. Printed under the message. */
  hint?: string;
  /** True when the same request may succeed later. */
  retryable?: boolean;
  cause?: unknown;
}

/** The base of every error that Sidereal throws on purpose. `code` is stable; messages are not. */
export class SiderealError extends Error {
  readonly code: string;
  readonly hint: string | undefined;
  readonly retryable: boolean;

  constructor(code: string, message: string, options: ErrorOptions = {}) {
    super(message, options.cause === undefined ? undefined : { cause: options.cause });
    this.name = new.target.name;
    this.code = code;
    this.hint = options.hint;
    this.retryable = options.retryable ?? false;
  }
}

/** A mistake in a flag, a config or a definition. The command exits with 2. */
export class InputError extends SiderealError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
