// Rewrites the generated part of each page under docs/reference: npm run docs
import { writeFileSync } from "node:fs";
import { referencePages } from "./docs/pages.js";

for (const { name, path, stored, fresh, undescribed } of await referencePages()) {
  if (fresh !== stored) writeFileSync(path, fresh);
  if (undescribed.length > 0) console.warn(`${name} has no description of ${undescribed.join(", ")}`);
}
