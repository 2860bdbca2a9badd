import { InvalidArgumentError } from "commander";

/** A parser for a flag's value. It also takes digits as they are copied from an explorer, such as 63,092,982. */
export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^\s*(\d+|\d{1,3}([,_]\d{3})+)\s*$/.test(text) ? Number(text.replace(/[,_]/g, "")) : Number.NaN;
    if (value >= least && value <= most) return value;
    const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}
