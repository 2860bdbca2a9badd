const passphrases = new Map([
  ["mainnet", "Public Global Stellar Network ; September 2015"],
  ["testnet", "Test SDF Network ; September 2015"],
  ["futurenet", "Test SDF Future Network ; October 2022"],
]);

/** The passphrase of mainnet (or pubnet, or public), testnet or futurenet, in any letter case. */
export function knownPassphrase(name: string): string | undefined {
  const key = name.toLowerCase();
  return passphrases.get(["pubnet", "public"].includes(key) ? "mainnet" : key);
}

/** The name of a public network, or undefined for any other passphrase. */
export function knownNetwork(passphrase: string): string | undefined {
  return [...passphrases].find(([, known]) => known === passphrase)?.[0];
}
