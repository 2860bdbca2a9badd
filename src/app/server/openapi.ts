import swagger from "@fastify/swagger";
import { createJsonSchemaTransform } from "fastify-type-provider-zod";
import { z } from "zod";
import { CATALOGS } from "../../watch/decode/specs/load-spec.js";
import { specInputSchema } from "../../watch/decode/specs/spec-schema.js";
import { termFields } from "../../workers/worker-fields.js";
import type { App } from "./api.js";
import { errorSchema } from "./schemas/envelope.js";
import { version } from "./version.js";

const only = (name: string, schema: object) => ({ type: "object", required: [name], properties: { [name]: schema } });

/** These two schemas choose among their forms in code, so zod has nothing to say of them. */
const DESCRIBED = new Map<unknown, object>([
  [
    specInputSchema,
    {
      description: "How to read a contract's events and calls",
      anyOf: [
        only("catalog", { enum: CATALOGS }),
        only("events", {
          type: "object",
          description: "Events by their first topic",
          examples: [{ borrow: { topics: { user: "address" }, data: [{ amount: "i128" }] } }],
        }),
        only("wasm", { type: "string", description: "A contract's module, in base64" }),
        { type: "object", description: "One ScSpecEntry in XDR-JSON" },
        { type: "array", items: { type: "object" }, description: "ScSpecEntry values in XDR-JSON" },
      ],
    },
  ],
  [
    termFields.args.unwrap(),
    {
      description: 'Arguments by position or by name. Each is a literal or {"expr": "<CEL>"}',
      anyOf: [{ type: "array", items: {} }, { type: "object" }],
    },
  ],
]);

function override({ zodSchema, jsonSchema }: { zodSchema: unknown; jsonSchema: object }): void {
  Object.assign(jsonSchema, DESCRIBED.get(zodSchema));
}

/** Describes the routes that are added after it. */
export async function describeApi(app: App): Promise<void> {
  const convert = createJsonSchemaTransform({ zodToJsonConfig: { override } });
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: {
        title: "Sidereal",
        version,
        description: "Watch Stellar, fire calls, and prove that they fired on time.",
      },
      components: {
        securitySchemes: { token: { type: "http", scheme: "bearer", description: "server.token, if set" } },
      },
      security: [{ token: [] }],
    },
    transform: ({ schema, ...route }) =>
      convert({
        ...route,
        schema: { ...schema, response: { ...Object(schema?.response), default: errorSchema } },
      }),
  });
}

export function openApiRoute(app: App): void {
  const schema = { tags: ["daemon"], security: [], summary: "This document", response: { 200: z.unknown() } };
  app.get("/openapi.json", { schema }, async () => app.swagger());
}
