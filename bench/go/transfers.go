package main

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/stellar/go-stellar-sdk/ingest"
	"github.com/stellar/go-stellar-sdk/strkey"
	"github.com/stellar/go-stellar-sdk/toid"
	"github.com/stellar/go-stellar-sdk/xdr"
)

type occurrence struct {
	ID      string   `json:"id"`
	Kind    string   `json:"kind"`
	Name    string   `json:"name"`
	Schema  string   `json:"schema"`
	Address string   `json:"address"`
	Args    transfer `json:"args"`
	Block   block    `json:"block"`
	Tx      tx       `json:"tx"`
}

type transfer struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Asset  string `json:"asset"`
	Amount string `json:"amount"`
	*muxedID
}

type muxedID struct {
	ID       string  `json:"to_muxed_id"`
	Type     string  `json:"to_muxed_id_type"`
	Encoding *string `json:"to_muxed_id_encoding"`
}

type block struct {
	Number    uint32 `json:"number"`
	Timestamp int64  `json:"timestamp"`
}

type tx struct {
	Hash   string `json:"hash"`
	Status string `json:"status"`
}

// Finds events with the SDK's zero-copy extractors, and decodes only those that it prints.
func transfersOf(contract string) batchReader {
	contractID := strkey.MustDecode(strkey.VersionByteContract, contract)
	return func(batch []byte, out *json.Encoder) {
		ledgers := xdr.LedgerCloseMetaBatchView(batch).MustLedgerCloseMetas()
		// Iterating would walk each ledger once more, to find where it ends.
		for place := range ledgers.MustCount() {
			ledger := ledgers.MustAt(place)
			closed := block{must(ledger.LedgerSequence()), must(ledger.LedgerCloseTime())}
			parts := must(ingest.ExtractLedgerTxParts(ledger))
			for order, events := range must(ingest.EventsFromTxParts(parts)) {
				for operation, list := range events.OperationEvents {
					for index, raw := range list {
						args, found := readTransfer(xdr.ContractEventView(raw), contractID)
						if !found {
							continue
						}
						schema := "Transfer"
						if args.muxedID != nil {
							schema = "TransferMuxed"
						}
						position := toid.New(int32(closed.Number), int32(order+1), int32(operation))
						id := fmt.Sprintf("%019d-%010d", position.ToInt64(), index)
						// Only a transaction that succeeded has events of operations.
						applied := tx{hex.EncodeToString(parts[order].Hash[:]), "SUCCESS"}
						check(out.Encode(&occurrence{id, "event", "transfer", schema, contract, args, closed, applied}))
					}
				}
			}
		}
	}
}

func readTransfer(event xdr.ContractEventView, contractID []byte) (args transfer, found bool) {
	emitter, present := event.MustContractId().MustUnwrap()
	if !present || !bytes.Equal(emitter.MustRaw(), contractID) {
		return args, false
	}
	body := event.MustBody().MustV0()
	topics := body.MustTopics()
	if topics.MustCount() != 4 || string(topics.MustAt(0).MustSym().MustValue()) != "transfer" {
		return args, false
	}
	args.From, args.To = addressIn(topics.MustAt(1)), addressIn(topics.MustAt(2))
	args.Asset = string(topics.MustAt(3).MustStr().MustValue())
	amount := body.MustData()
	if amount.MustType() == xdr.ScValTypeScvMap {
		entries, _ := amount.MustMap().MustUnwrap()
		amount = entries.MustAt(0).MustVal()
		args.muxedID = muxedIDIn(entries.MustAt(1).MustVal())
	}
	args.Amount = amountIn(amount)
	return args, true
}

func addressIn(value xdr.ScValView) string {
	address := value.MustAddress()
	if address.MustType() == xdr.ScAddressTypeScAddressTypeAccount {
		return strkey.MustEncode(strkey.VersionByteAccountID, address.MustAccountId().MustEd25519().MustRaw())
	}
	var decoded xdr.ScAddress
	check(decoded.UnmarshalBinary(address.MustRaw()))
	return must(decoded.String())
}

func amountIn(value xdr.ScValView) string {
	if parts := value.MustI128(); parts.MustHi().MustValue() == 0 {
		return strconv.FormatUint(uint64(parts.MustLo().MustValue()), 10)
	}
	var decoded xdr.ScVal
	check(decoded.UnmarshalBinary(value.MustRaw()))
	return decoded.String()
}

func muxedIDIn(value xdr.ScValView) *muxedID {
	asText, asHex := "utf8", "hex"
	switch value.MustType() {
	case xdr.ScValTypeScvU64:
		return &muxedID{strconv.FormatUint(uint64(value.MustU64().MustValue()), 10), "id", nil}
	case xdr.ScValTypeScvString:
		text := value.MustStr().MustValue()
		if utf8.Valid(text) {
			return &muxedID{string(text), "text", &asText}
		}
		return &muxedID{"0x" + hex.EncodeToString(text), "text", &asHex}
	default:
		return &muxedID{"0x" + hex.EncodeToString(value.MustBytes().MustValue()), "bytes", &asHex}
	}
}
