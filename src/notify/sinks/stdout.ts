import { z } from "zod";
import { formatSetting, lineSink, writeTo } from "./lines.js";
import { sinkKind, templateSetting } from "./sink-kind.js";

export const stdout = sinkKind({
  schema: z.strictObject({ type: z.literal("stdout"), format: formatSetting, template: templateSetting }),
  secrecy: { format: "shown" },
  open: ({ format }, { present }) => lineSink(format, present, (text) => writeTo(process.stdout, text)),
});
