type Write = (fields: Record<string, unknown>, message: string) => void;

/** The part of pino's interface that the stages use. Pass amounts as strings: pino writes a bigint as a bare number. */
export interface Logger {
  debug: Write;
  info: Write;
  warn: Write;
  error: Write;
}

const ignore: Write = () => {};

export const silentLogger: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
