/** An expression's error draws a caret under its source, which means nothing once the lines are joined. */
export function oneLine(text: string): string {
  const lines = text.split(/\r?\n/).map((line) => line.trim());
  return lines.filter((line) => !/^\^*$/.test(line)).join(" ");
}
