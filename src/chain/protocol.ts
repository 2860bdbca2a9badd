/** The newest version of Stellar's protocol whose XDR this release reads in full. */
export const NEWEST_PROTOCOL = 30;
