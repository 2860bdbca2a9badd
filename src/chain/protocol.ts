/** The newest version of Stellar's protocol whose XDR this release reads in full. */
export const NEWEST_PROTOCOL = 30;

/** What to tell an operator whose network has moved past this release. Undefined while it has not. */
export function protocolWarning(protocolVersion: number | undefined): string | undefined {
  if (protocolVersion === undefined || protocolVersion <= NEWEST_PROTOCOL) return undefined;
  return (
    `The network runs protocol ${protocolVersion}, and this release reads up to ${NEWEST_PROTOCOL}. ` +
    "Upgrade Sidereal: it cannot read what uses the new protocol's types"
  );
}
