import { STATUS_CODES } from "node:http";
import swagger from "@fastify/swagger";
import { createJsonSchemaTransform } from "fastify-type-provider-zod";
import { z } from "zod";
import { version } from "../../base/version.js";
import { CATALOGS } from "../../decode/specs/load-spec.js";
import { orderedSpecSchema, specInputSchema } from "../../decode/specs/spec-schema.js";
import { termFields } from "../../workers/definition/worker-fields.js";
import type { App } from "./api.js";
import { errorSchema } from "./schemas/envelope.js";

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
  Object.assign(jsonSchema, DESCRIBED.get(zodSchema === orderedSpecSchema ? specInputSchema : zodSchema));
}

interface Operation {
  operationId?: string;
  requestBody?: { required?: boolean; content: Record<string, { schema: Record<string, unknown> }> };
  responses: Record<string, { description?: string; $ref?: string }>;
}

/** GET /v1/dead-letters is getDeadLetters, and PUT /v1/sinks/{id} is putSinksById. */
function operationId(method: string, path: string): string {
  const words = path.replace(/^\/v1/, "").replaceAll("{", "by-").match(/\w+/g) ?? [];
  return method + words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
}

/** Adds what a generated client needs and the schemas do not say. */
function complete(operation: Operation, method: string, path: string): void {
  const { requestBody, responses } = operation;
  operation.operationId = operationId(method, path);
  const body = requestBody?.content["application/json"]?.schema;
  if (body?.type === "object" && !body.required) Object.assign(Object(requestBody), { required: false });
  for (const [status, response] of Object.entries(responses)) {
    if (response.description === "Default Response") response.description = STATUS_CODES[status];
  }
  responses.default = { $ref: "#/components/responses/Error" };
}

/** Describes the routes that are added after it. */
export async function describeApi(app: App): Promise<void> {
  const { $schema: _dialect, ...error } = z.toJSONSchema(errorSchema);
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
        responses: { Error: { description: "A refusal", content: { "application/json": { schema: Object(error) } } } },
      },
      security: [{ token: [] }],
    },
    transform: createJsonSchemaTransform({ zodToJsonConfig: { override } }),
    transformObject(given) {
      const document = "openapiObject" in given ? given.openapiObject : given.swaggerObject;
      for (const [path, item] of Object.entries(document.paths ?? {})) {
        for (const [method, operation] of Object.entries<Operation>(Object(item))) complete(operation, method, path);
      }
      return document;
    },
  });
}

export function openApiRoute(app: App): void {
  const schema = { tags: ["daemon"], security: [], summary: "The OpenAPI document", response: { 200: z.unknown() } };
  app.get("/openapi.json", { schema }, async () => app.swagger());
}
