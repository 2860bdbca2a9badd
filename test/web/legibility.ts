import type { Page } from "playwright-core";

/** Runs in the page. Text must have WCAG's contrast of 4.5 with what is behind it, and lie within its card. */
function findFaults() {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })!;
  const rgba = (colour: string) => {
    canvas.clearRect(0, 0, 1, 1);
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255);
  };
  const luminance = (colour: string) => {
    const [r, g, b] = rgba(colour).map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = (element: Element): string => {
    const { backgroundColor } = getComputedStyle(element);
    return rgba(backgroundColor)[3] === 1 ? backgroundColor : behind(element.parentElement!);
  };

  const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
  const texts = document.createTreeWalker(document.querySelector("#app")!, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const element = texts.currentNode.parentElement!;
    const text = texts.currentNode.textContent!.trim();
    // In a narrow window a table's head is there for screen readers only, as are the rail's captions.
    const unseen =
      (innerWidth <= 760 && element.closest("thead")) ||
      (innerWidth <= 1024 && element.closest(".rail-button, .chain-clock p"));
    if (!text || unseen || !element.checkVisibility()) continue;
    const { color, fill } = getComputedStyle(element);
    const [dark, light] = [element instanceof SVGElement ? fill : color, behind(element)]
      .map(luminance)
      .sort((a, b) => a - b);
    const contrast = (light + 0.05) / (dark + 0.05);
    if (contrast < 4.5) faults.push(`"${text}" has a contrast of ${contrast.toFixed(1)}`);
    const { left, right } = element.getBoundingClientRect();
    const frame = element.closest(".card, .hero, body")!.getBoundingClientRect();
    if (left < frame.left || right > frame.right) faults.push(`"${text}" is cut off`);
  }
  return faults;
}

export const illegible = (page: Page) => page.evaluate(findFaults);
