// What people paste where an address belongs: the address itself, or a link to it in an explorer.

const ADDRESS = /(?<![A-Z2-7])(?:[MW][A-Z2-7]{68}|[GC][A-Z2-7]{55})(?![A-Z2-7])/g;
const LINK = /^(?:https?:\/\/|[\w-]+(?:\.[\w-]+)+\/)/i;

const PASSPHRASES = {
  mainnet: "Public Global Stellar Network ; September 2015",
  testnet: "Test SDF Network ; September 2015",
  futurenet: "Test SDF Future Network ; October 2022",
};

/** A link stays whole, since its query may have commas. */
export function wordsIn(text: string): string[] {
  return text
    .split(/\s+/)
    .flatMap((word) => (LINK.test(word) ? word.replace(/,$/, "") : word.split(",")))
    .filter(Boolean);
}

/** A link with no address in it, such as a transaction's, is left as it is. */
export function addressIn(text: string): string {
  const word = text.trim();
  if (!LINK.test(word)) return word.toUpperCase();
  return (
    word
      .replace(/%[\da-f]{2}/gi, " ")
      .match(ADDRESS)
      ?.at(-1) ?? word
  );
}

export function addressesIn(text: string): string[] {
  return [...new Set(wordsIn(text).map(addressIn))];
}

/** Explorers write an asset as `USDC-GA5Z…`, and lumens as `XLM`. */
export function assetIn(text: string): string {
  const word = text.trim();
  const [, code, issuer] = /(?:^|[/=])([A-Za-z\d]{1,12})(?:[-:]|%3A)(G[A-Z2-7]{55})/.exec(word) ?? [];
  if (code) return `${code}:${issuer}`;
  if (/(?:^|\/assets?\/)(?:xlm|native)\/?$/i.test(word)) return "native";
  return LINK.test(word) ? addressIn(word) : word;
}

export function linkWithoutAddress(text: string): boolean {
  return addressesIn(text).some((address) => LINK.test(address));
}

/** The public network that a pasted link is about, if it says. */
export function networkIn(text: string): { name: string; passphrase: string } | undefined {
  const link = wordsIn(text).find((word) => LINK.test(word));
  const said = link && /\b(public|pubnet|mainnet|testnet|futurenet)\b/.exec(link)?.[1];
  if (!said) return undefined;
  const name = said === "testnet" || said === "futurenet" ? said : "mainnet";
  return { name, passphrase: PASSPHRASES[name] };
}
