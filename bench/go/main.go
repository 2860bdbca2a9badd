// The peer that the benchmarks measure Sidereal against: go-stellar-sdk on one thread, over a Galexie store.
//
//	peer transfers CONTRACT < files        one token's transfer events, as `sidereal scan` prints them
//	peer token-transfers PASSPHRASE < files  what the token_transfer processor finds, without fees
//
// Standard input lists the store's files, one a line.
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"os"
	"runtime"

	"github.com/klauspost/compress/zstd"
)

// Prints what it finds in one LedgerCloseMetaBatch, whose memory is then used for the next.
type batchReader func(batch []byte, out *json.Encoder)

func main() {
	runtime.GOMAXPROCS(1)
	modes := map[string]func(string) batchReader{"transfers": transfersOf, "token-transfers": tokenTransfersOn}
	if len(os.Args) != 3 || modes[os.Args[1]] == nil {
		log.Fatal("usage: peer transfers CONTRACT, or peer token-transfers PASSPHRASE")
	}
	read := modes[os.Args[1]](os.Args[2])

	buffered := bufio.NewWriterSize(os.Stdout, 1<<16)
	out := json.NewEncoder(buffered)
	out.SetEscapeHTML(false)
	// The SDK's own zstd library. It checks each file's checksum.
	decoder := must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)))
	var batch []byte
	paths := bufio.NewScanner(os.Stdin)
	for paths.Scan() {
		batch = must(decoder.DecodeAll(must(os.ReadFile(paths.Text())), batch[:0]))
		read(batch, out)
	}
	check(paths.Err())
	check(buffered.Flush())
	reportUsage()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
