import { printable } from "../../../src/base/printable.js";

/** Foreign text made safe to read: cut to a length, with control and direction characters spelled out. */
export function clip(text: string, limit: number): string {
  return text.length > limit ? `${printable(text.slice(0, limit).toWellFormed())}…` : printable(text);
}

/** As `printable`, but line breaks stay: an expression's error draws its caret on the next line. */
export function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n");
}

export function isAddress(text: string): boolean {
  return /^(?:[GCL][A-Z2-7]{55}|B[A-Z2-7]{57}|[MW][A-Z2-7]{68})$/.test(text);
}

export function abbreviate(id: string): string {
  return id.length > 14 ? `${id.slice(0, 5)}…${id.slice(-5)}` : id;
}

/** A name of the API's, such as `catching-up` or `worker.breaker_opened`, as words. */
export function sentence(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replace(/[-_.]/g, " ");
}

/** One that is pasted by mistake must not reach the disk, in a draft or in the browser's history. */
export const SECRET_KEY = /S[A-Z2-7]{55}/;
