package main

import (
	"encoding/json"

	"github.com/stellar/go-stellar-sdk/processors/token_transfer"
	"github.com/stellar/go-stellar-sdk/xdr"
)

// Both indexes count from 1. A mint has no sender, and a burn or a clawback no receiver.
type movement struct {
	Type        string `json:"type"`
	Ledger      uint32 `json:"ledger"`
	Hash        string `json:"hash"`
	Transaction uint32 `json:"transaction"`
	Operation   uint32 `json:"operation"`
	Contract    string `json:"contract"`
	From        string `json:"from,omitempty"`
	To          string `json:"to,omitempty"`
	Amount      string `json:"amount"`
}

// The processor takes decoded ledgers, not views.
func tokenTransfersOn(passphrase string) batchReader {
	processor := token_transfer.NewEventsProcessor(passphrase)
	decoder := xdr.NewBytesDecoder()
	return func(batch []byte, out *json.Encoder) {
		var decoded xdr.LedgerCloseMetaBatch
		must(decoder.DecodeBytes(&decoded, batch))
		for _, ledger := range decoded.LedgerCloseMetas {
			for _, event := range must(processor.EventsFromLedger(ledger)) {
				if event.GetFee() != nil {
					continue
				}
				meta := event.GetMeta()
				check(out.Encode(&movement{
					Type:        event.GetEventType(),
					Ledger:      meta.GetLedgerSequence(),
					Hash:        meta.GetTxHash(),
					Transaction: meta.GetTransactionIndex(),
					Operation:   meta.GetOperationIndex(),
					Contract:    meta.GetContractAddress(),
					// An event is of one type, and the getters of the others give "".
					From:   event.GetTransfer().GetFrom() + event.GetBurn().GetFrom() + event.GetClawback().GetFrom(),
					To:     event.GetTransfer().GetTo() + event.GetMint().GetTo(),
					Amount: event.GetAmount(),
				}))
			}
		}
	}
}
