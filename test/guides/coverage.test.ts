import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recipe, sectionsOf } from "../support/recipes.js";
import { pages, ROOT } from "../support/snippets.js";

const tests = readdirSync(join(ROOT, "test"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".test.ts"))
  .map((name) => readFileSync(join(ROOT, "test", name), "utf8"));

test.each(pages.filter(({ page }) => /^docs\/(watch|fire|prove|operate)\//.test(page)))(
  "a test names each section of $page that has a config or a command",
  ({ page, text }) => {
    const own = tests.filter((source) => source.includes(`"${page}"`));
    const untested = sectionsOf(text)
      .filter(({ blocks }) => blocks.some(({ language }) => language === "yaml" || language === "sh"))
      .filter(({ heading }) => !own.some((source) => source.includes(JSON.stringify(heading))));
    expect(untested.map(({ heading }) => heading)).toEqual([]);
  },
);

test("a test that names a section which is gone fails", () => {
  expect(() => recipe("README.md", "No such heading")).toThrow("has no section");
});
