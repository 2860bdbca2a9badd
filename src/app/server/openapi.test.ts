import { expect, it } from "vitest";
import { z } from "zod";
import { testApi } from "../../../test/support/api.js";
import { testSandbox } from "../../../test/support/sandbox.js";

const json = (part) => part.content["application/json"].schema;

async function document() {
  const api = await testApi(await testSandbox());
  const { body } = await api.get("/openapi.json");
  const operations = Object.entries(body.paths).flatMap(([path, item]) =>
    Object.entries(item).map(([method, operation]) => ({ path, method, ...operation })),
  );
  return { ...body, operations };
}

it("describes bodies and errors from the config's schemas", async () => {
  const { openapi, paths, components } = await document();
  const bodyOf = (path: string) => json(paths[path].post.requestBody);
  expect(openapi).toBe("3.1.0");
  expect(bodyOf("/v1/monitors")).toMatchObject({ required: ["id", "network"], additionalProperties: false });
  expect(bodyOf("/v1/specs").properties.spec.anyOf[1].anyOf[0].properties.catalog.enum).toContain("stellar-asset");
  expect(bodyOf("/v1/workers").properties.args.anyOf).toHaveLength(2);
  const sink = z.fromJSONSchema(bodyOf("/v1/sinks"));
  expect(sink.safeParse({ id: "a", type: "webhook", url: "https://example.com/" }).success).toBe(true);
  expect(sink.safeParse({ id: "a", type: "file", path: "out" }).success).toBe(false);
  expect(json(components.responses.Error).required).toEqual(["error"]);
  const bodies = ["/v1/monitors", "/v1/monitors/{id}/dry-run", "/v1/dead-letters/replay"];
  expect(bodies.map((path) => paths[path].post.requestBody.required)).toEqual([true, false, false]);
});

it("gives each operation a name of its own, its path's parameters and its errors", async () => {
  const { operations, paths } = await document();
  expect(paths["/v1/dead-letters/{id}/replay"].post.operationId).toBe("postDeadLettersByIdReplay");
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  for (const { path, parameters = [], responses } of operations) {
    const declared = parameters.filter((parameter) => parameter.in === "path").map(({ name }) => `{${name}}`);
    expect(declared, path).toEqual([...(path.match(/{\w+}/g) ?? [])]);
    expect(responses.default, path).toEqual({ $ref: "#/components/responses/Error" });
  }
});
