/** The CPU seconds that this process spends on some work, and what the work gives. */
export async function cpuTime<T>(work: () => T | Promise<T>): Promise<{ cpuSeconds: number; result: T }> {
  const before = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(before);
  return { cpuSeconds: (user + system) / 1e6, result };
}
