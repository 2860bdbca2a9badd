/** A contract, an id, and the W address that Stellar's own libraries make of the two. */
export const MUXED_CONTRACT = {
  contractId: "CA3D5KRYM6CB7OWQ6TWYRR3Z4T7GNZLKERYNZGGA5SOAOPIFY6YQGAXE",
  id: 123n,
  muxed: "WA3D5KRYM6CB7OWQ6TWYRR3Z4T7GNZLKERYNZGGA5SOAOPIFY6YQGAAAAAAAAAAAPPSEK",
};
