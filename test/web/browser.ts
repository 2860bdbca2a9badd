import { execFileSync } from "node:child_process";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { eventually } from "../support/daemon.js";

export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true };

function launchChromium() {
  return chromium.launch({
    executablePath:
      process.env.SIDEREAL_TEST_CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--disable-quic",
      "--no-first-run",
    ],
  });
}

interface Visit extends BrowserContextOptions {
  /** The failed requests that the test brings about, which Chromium logs as errors. */
  failing?: RegExp;
  before?: (page: Page) => Promise<unknown>;
}

/**
 * One Chromium for the file. Every visit fails its test if the page logs an error, throws, opens a dialog or asks
 * another origin for anything.
 */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  return async function visit(url: string, route = "", { failing, before, ...options }: Visit = {}) {
    const context = await browser.newContext({ viewport: { width: 1360, height: 860 }, ...options });
    const page = await context.newPage();
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(`threw ${error.stack}`));
    page.on("dialog", (dialog) => faults.push(`opened a dialog: ${dialog.message()}`));
    page.on("request", (request) => request.url().startsWith(`${url}/`) || faults.push(`asked for ${request.url()}`));
    page.on("console", (message) => {
      const expected = message.text().startsWith("Failed to load resource") && failing?.test(message.text());
      if (message.type() === "error" && !expected) faults.push(`logged ${message.text()} at ${message.location().url}`);
    });
    onTestFinished(async () => {
      const seen = [...faults];
      await context.close();
      expect(seen).toEqual([]);
    });
    await before?.(page);
    await page.goto(`${url}/#/${route}`);
    return page;
  };
}

/** The text that a person sees in it, with its layout's line breaks as spaces, once that is as expected. */
export function textOf(locator: Locator) {
  return eventually(async () => (await locator.allInnerTexts()).join(" ").replace(/\s+/g, " ").trim());
}

export const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
