export type * from "../../../src/app/server/schemas/index.js";
