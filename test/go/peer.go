// Command peer is the other end of the round trip in test/t/go.pl.
//
//	peer build FORM CAPACITY RATE   reads keys, one a line, and prints a filter of them
//	peer test FORM FILE             reads keys, and prints t or f for each from the filter in FILE
//
// FORM is json, or hex for the binary form.
package main

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/bits-and-blooms/bloom" // v3, by its path in Debian
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func eachKey(visit func(key []byte)) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		visit(lines.Bytes())
	}
}

func build(form string, capacity int, rate float64) {
	filter := bloom.NewWithEstimates(uint(capacity), rate)
	eachKey(func(key []byte) { filter.Add(key) })
	if form == "json" {
		fmt.Print(string(must(filter.MarshalJSON())))
	} else {
		must(filter.WriteTo(hex.NewEncoder(os.Stdout)))
	}
}

func test(form string, data []byte) {
	var filter bloom.BloomFilter
	if form == "json" {
		must(0, filter.UnmarshalJSON(data))
	} else {
		must(filter.ReadFrom(hex.NewDecoder(bytes.NewReader(data))))
	}
	eachKey(func(key []byte) { fmt.Printf("%.1s", strconv.FormatBool(filter.Test(key))) })
}

func main() {
	switch args := os.Args; {
	case len(args) == 5 && args[1] == "build":
		build(args[2], must(strconv.Atoi(args[3])), must(strconv.ParseFloat(args[4], 64)))
	case len(args) == 4 && args[1] == "test":
		test(args[2], must(os.ReadFile(args[3])))
	default:
		log.Fatal("usage: peer build FORM CAPACITY RATE, or peer test FORM FILE")
	}
}
