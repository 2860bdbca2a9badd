/** The newest version of Stellar's protocol whose XDR this release reads in full. */
export const NEWEST_PROTOCOL = 30;

/** Advice about anything from the chain that cannot be read. */
export const MAY_BE_NEWER = "The data is damaged, or comes from a protocol newer than this release of Sidereal.";

/** What to tell an operator whose network has moved past this release. Undefined while it has not. */
export function protocolWarning(protocolVersion: number | undefined): string | undefined {
  if (protocolVersion === undefined || protocolVersion <= NEWEST_PROTOCOL) return undefined;
  return (
    `The network runs protocol ${protocolVersion}, and this release reads up to ${NEWEST_PROTOCOL}. ` +
    "Upgrade Sidereal: it cannot read what uses the new protocol's types"
  );
}
