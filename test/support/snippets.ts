import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");

const pageNames = readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".md"))
  .map((name) => name.replaceAll("\\", "/"));
export const pages = ["README.md", ...pageNames.map((name) => `docs/${name}`)].map((page) => ({
  page,
  text: readFileSync(join(ROOT, page), "utf8"),
}));

/** The manual's fenced blocks in one language, each with the place where it starts. */
export function snippets(language: string) {
  return pages.flatMap(({ page, text }) =>
    [...text.matchAll(/^```(\w*)\r?\n(.*?)^```/gms)]
      .filter((block) => block[1] === language)
      .map((block) => ({ page, place: `${page}:${text.slice(0, block.index).split("\n").length}`, code: block[2] })),
  );
}
