import type { Registry } from "prom-client";
import { codeList, type Section } from "./markdown.js";

export function metricSections(registry: Registry): Section[] {
  const metrics = registry.getMetricsAsArray().toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const entries = metrics.map((metric) => {
    const labels: string[] = Reflect.get(metric, "labelNames");
    const facts = [String(metric.type) + (labels.length > 0 ? ` by ${codeList(labels)}` : "")];
    return { name: metric.name, facts, description: metric.help };
  });
  return [{ heading: "", entries }];
}
