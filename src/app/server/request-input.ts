import type { FastifyInstance, FastifySchemaCompiler } from "fastify";
import type { z } from "zod";
import { refuseSecrets } from "../../submit/signers/secret-scan.js";
import { configError } from "../config/document.js";
import { parseWith } from "../config/mistakes.js";
import { invalid, Refusal } from "./refusal.js";

const MAX_DEPTH = 100;

function deeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((member) => deeperThan(member, depth - 1));
}

function readJson(bytes: Buffer): unknown {
  if (bytes.length === 0) return undefined;
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    // The parser's own message quotes the text, which has not been searched for secrets yet.
    const place = / at position \d+/.exec(String(error))?.[0] ?? "";
    throw new Refusal(400, "invalid_json", `The body is not JSON in UTF-8${place}`);
  }
  if (deeperThan(value, MAX_DEPTH)) throw new Refusal(400, "invalid_json", `A body may nest ${MAX_DEPTH} levels deep`);
  return value;
}

/** For a body that needs work before it can be checked, such as its id and its stored secrets put in. */
export const checkedByHandler: FastifySchemaCompiler<unknown> = () => (value: unknown) => ({ value });

/** Has every request searched for secret keys, and then checked by its route's schemas. */
export function checkInput(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, async (_request: unknown, bytes: Buffer) =>
    readJson(bytes),
  );
  app.addHook("preValidation", async ({ params, query, body }) => {
    refuseSecrets({ params, query }, "The URL");
    refuseSecrets(body, "The body");
  });
  app.setValidatorCompiler<z.ZodType>(({ schema, httpPart }) => (input: unknown) => {
    const parsed = parseWith(schema, input ?? {});
    if (parsed.ok) return { value: parsed.value };
    const { message } = configError(parsed.mistakes);
    return { error: httpPart === "body" ? invalid(message) : new Refusal(400, "invalid_request", message) };
  });
}
