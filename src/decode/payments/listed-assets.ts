import { InputError } from "../../base/errors.js";
import { assetContractId, parseAddress } from "../../chain/xdr/address.js";
import { quoted } from "../selecting/listed-names.js";

const FORMS = "Write native for XLM, CODE:ISSUER for any other asset, or a token's C… id.";
const LUMENS = /^(native|xlm)$/i;
/** StellarExpert and its links have dashes, and may end with the asset's type. */
const CODE_AND_ISSUER = /^([^:-]*?)\s*[:-]\s*([^:-]*)(?:-[12])?$/;
const CODE = /^[A-Za-z0-9]{1,12}$/;
/** Text this long was meant as an address. It may be a secret key, which only `parseAddress` knows not to show. */
const KEY_LIKE = /[A-Z2-7]{50}/i;

function refuse(message: string): never {
  throw new InputError("invalid_asset", message, { hint: FORMS });
}

/** `native`, `CODE:ISSUER` or a contract id, from any way in which wallets and explorers write one. */
export function parseAsset(written: string): string {
  // SEP-38 puts the scheme in front. Before an issuer alone, the same word is a code.
  const text = written.trim().replace(/^stellar:(?=native$|.*:)/, "");
  if (LUMENS.test(text)) return "native";
  const [, code, issuer] = CODE_AND_ISSUER.exec(text) ?? [];
  if (code !== undefined && issuer !== undefined) {
    if (!CODE.test(code)) refuse("An asset's code comes before its issuer, and is 1 to 12 letters and digits");
    if (parseAddress(issuer).kind !== "account") refuse(`The issuer of ${code} must be a G address, not ${issuer}`);
    return `${code}:${issuer}`;
  }
  if (CODE.test(text)) refuse(`The asset ${text} needs its issuer, since anyone can issue an asset with that code`);
  if (!KEY_LIKE.test(text)) refuse(`${quoted(text)} is not an asset`);
  if (/[:-]/.test(text)) refuse("An asset has one code and one issuer, with a colon between them");
  if (parseAddress(text).kind !== "contract") refuse(`${text} is not a token: a token's id starts with C`);
  return text;
}

/** An asset's name and its contract's id select the same payments, so both become the id. */
export function tokenIdOf(asset: string, networkPassphrase: string): string {
  return assetContractId(asset, networkPassphrase) ?? asset;
}

/** A warning for a code that was probably typed without its capitals, and would then match nothing. */
export function doubtAbout(asset: string): string[] {
  const [code = "", issuer] = asset.split(":");
  if (issuer === undefined || code !== code.toLowerCase() || code === code.toUpperCase()) return [];
  return [`Letter case counts in an asset's code: ${code} is not ${code.toUpperCase()}`];
}
