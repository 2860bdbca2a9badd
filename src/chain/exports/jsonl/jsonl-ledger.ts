import { isIssuer, type LedgerMovements, type Movement } from "../../ledger/movement.js";
import { knownPassphrase } from "../../networks.js";
import { Fields } from "./jsonl-fields.js";
import { badLine, type LinePlace } from "./lines.js";

/** The formats differ only in what they call things. */
const formats = {
  galexie: {
    sequence: "ledger_sequence",
    closeTime: "close_time",
    transactions: "transactions",
    hash: "transaction_id",
    operations: "operations",
    type: "type",
    from: "source_account",
    to: "destination",
  },
  cdp: {
    sequence: "ledger",
    closeTime: "closed_at",
    transactions: "txs",
    hash: "hash",
    operations: "ops",
    type: "op_type",
    from: "source",
    to: "dest",
  },
  memory: {
    sequence: "ledgerSequence",
    closeTime: "closeTime",
    transactions: "transactions",
    hash: "transactionId",
    operations: "operations",
    type: "kind",
    from: "from",
    to: "to",
  },
} as const;

export type LineFormat = keyof typeof formats;
type Names = (typeof formats)[LineFormat];

function movementOf(fields: Fields, { type: typeKey, from, to }: Names): Movement {
  const type = fields.text(typeKey).toLowerCase();
  const quantity = () => ({ asset: fields.asset("asset"), amount: fields.amount("amount") });
  switch (type) {
    case "payment":
      return { type, from: fields.address(from), to: fields.address(to), ...quantity() };
    case "mint":
      return { type, holder: fields.address(to), ...quantity() };
    case "burn":
      return { type, holder: fields.address(from), ...quantity() };
    case "fee":
      return { type, holder: fields.address(from), asset: "native", amount: fields.amount("amount") };
    case "clawback":
    case "set_authorized": {
      // Some exporters name the holder as the source, and others as the destination of what the issuer did.
      const asset = fields.asset("asset");
      const named = ["trustor", to].find((key) => fields.has(key) && !isIssuer(fields.address(key), asset));
      const holder = fields.address(named ?? from);
      if (type === "clawback") return { type, holder, ...quantity() };
      return { type, holder, asset, amount: 0n, authorized: fields.flag("authorized") };
    }
    default:
      throw fields.invalid(typeKey, "payment, mint, burn, clawback, fee or set_authorized");
  }
}

function transactionOf(fields: Fields, names: Names) {
  const failed = fields.has("successful") && !fields.flag("successful");
  const movements = fields.list(names.operations).map((operation) => movementOf(operation, names));
  return { hash: fields.text(names.hash), movements: movements.filter(({ type }) => !failed || type === "fee") };
}

function parseJson(place: LinePlace, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw badLine(
      place,
      "it is not complete JSON in UTF-8",
      "Each line must hold one ledger and nothing else, and end in LF or CRLF.",
    );
  }
}

/** Without `expected`, the name of the ledger's number tells the format. */
export function parseLedgerLine(line: LinePlace & { text: string }, expected?: LineFormat) {
  const fields = new Fields(parseJson(line, line.text), line);
  const candidates = [expected ?? "galexie", ...(Object.keys(formats) as LineFormat[])];
  const format = candidates.find((name) => fields.has(formats[name].sequence));
  if (!format) throw badLine(line, "it has no ledger number: ledger_sequence (galexie) or ledger (cdp)");
  if (expected && format !== expected) throw badLine(line, `it is in the ${format} format, not ${expected}`);
  const names = formats[format];
  const sequence = fields.sequence(names.sequence);
  const network = fields.has("network") ? fields.text("network") : undefined;
  return {
    format,
    sequence,
    networkPassphrase: network && (knownPassphrase(network) ?? network),
    /** Checks and converts the rest of the line. */
    read: (): LedgerMovements => ({
      sequence,
      closeTime: fields.time(names.closeTime),
      transactions: fields.list(names.transactions).map((transaction) => transactionOf(transaction, names)),
    }),
  };
}
