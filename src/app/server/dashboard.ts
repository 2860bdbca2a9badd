import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import serveStatic from "@fastify/static";
import type { App } from "./api.js";
import { Refusal } from "./refusal.js";

/** The same folder from src/ and from dist/. */
export const DASHBOARD_ROOT = fileURLToPath(new URL("../../../dist/web", import.meta.url));

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
];

/** On every answer, since the API's hold text that anyone can put on the chain. */
export const SAFETY_HEADERS = {
  "content-security-policy": POLICY.join("; "),
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

/** The files hold nothing of the installation, so they need no token. */
export async function serveDashboard(app: App, root: string): Promise<void> {
  if (existsSync(join(root, "index.html"))) {
    await app.register(serveStatic, { root, dotfiles: "ignore" });
    return;
  }
  app.get("/", { schema: { hide: true } }, async () => {
    throw new Refusal(404, "not_found", "The dashboard has not been built", "Run `npm run build`, and restart.");
  });
}
