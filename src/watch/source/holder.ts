import { randomBytes } from "node:crypto";
import { hostname } from "node:os";

export function newHolderId(): string {
  return `${hostname()}:${process.pid}:${randomBytes(4).toString("hex")}`;
}

/** Whether a holder was a process on this host that has ended. A wrong yes costs only a handover, thanks to the fence. */
export function hasEnded(holder: string): boolean {
  const [host, pid] = holder.split(":");
  if (host !== hostname() || !/^[1-9]\d*$/.test(pid ?? "")) return false;
  try {
    // Signal 0 is not sent; it only asks whether the process exists.
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return error instanceof Error && "code" in error && error.code === "ESRCH";
  }
}
