// SPDX-License-Identifier: GPL-2.0-only

// Reformat does what gofmt does to the files that it is given, and has the import.
package main

import (
	"go/format"
	"log"
	"os"

	_ "extmem"
)

func main() {
	for _, path := range os.Args[1:] {
		text, err := os.ReadFile(path)
		if err == nil {
			text, err = format.Source(text)
		}
		if err == nil {
			_, err = os.Stdout.Write(text)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
