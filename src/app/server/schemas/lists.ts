import { z } from "zod";

/** With the body's limit, this is what one request can change. A file can have a million. */
const addresses = z.array(z.string()).max(10_000);

export const listBodySchema = z.strictObject({ addresses });

export const listEditSchema = z
  .strictObject({ add: addresses.default([]), remove: addresses.default([]) })
  .describe("An address that is in both is added");

export const listSchema = z.object({
  id: z.string(),
  size: z.int(),
  declared: z.boolean().describe("True if the config file declares it. Its addresses can be changed all the same"),
});

export const listEditedSchema = z.object({ added: z.int(), removed: z.int(), size: z.int() });

export type AddressList = z.output<typeof listSchema>;
export type ListEdited = z.output<typeof listEditedSchema>;

export const listedSchema = z.object({ list: z.string(), address: z.string() });
