import { type Concern, type ConcernCount, concernCountSchema } from "../schemas/concerns.js";

const { severity: severities, subject: subjects } = concernCountSchema.shape;

/** For every severity and kind of subject, so that a metric has its zeroes. */
export function countConcerns(concerns: readonly Concern[]): ConcernCount[] {
  return severities.options.flatMap((severity) => {
    const kinds = concerns.filter((concern) => concern.severity === severity).map(({ subject }) => subject.kind);
    return subjects.options.map((subject) => ({
      severity,
      subject,
      count: kinds.filter((kind) => kind === subject).length,
    }));
  });
}
