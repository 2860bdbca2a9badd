import { userInfo } from "node:os";

/** Who runs the command. A container may run under a user id that has no name. */
export function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return `user ${process.getuid?.() ?? "unknown"}`;
  }
}
