// SPDX-License-Identifier: GPL-2.0-only

// Go's programs, which the first argument chooses.
package main

// #include <stdlib.h>
// #include <string.h>
import "C"

import (
	"io"
	"math/rand"
	"os"
	"runtime"
	"unsafe"

	_ "extmem"

	"github.com/gotk3/gotk3/cairo"
	"github.com/valyala/gozstd"
)

type block struct{ memory unsafe.Pointer }

func newBlock() {
	b := &block{C.malloc(1 << 20)}
	C.memset(b.memory, 1, 1<<20)
	runtime.SetFinalizer(b, func(b *block) { C.free(b.memory) })
}

func draw() {
	surface := cairo.CreateImageSurface(cairo.FORMAT_ARGB32, 1500, 1000)
	context := cairo.Create(surface)
	context.SetSourceRGB(0.2, 0.4, 0.6)
	context.Paint()
	// gotk3 does not keep its wrappers reachable during a call.
	runtime.KeepAlive(surface)
	runtime.KeepAlive(context)
}

// The writer is never released, so it leaves its tables to a finalizer.
func compress(message []byte) {
	writer := gozstd.NewWriterLevel(io.Discard, 7)
	_, err := writer.Write(message)
	check(err)
	check(writer.Close())
	runtime.KeepAlive(writer)
}

func main() {
	message := make([]byte, 1<<16)
	rand.New(rand.NewSource(1)).Read(message)
	map[string]func(){
		"blocks": func() { loop(1500, 32, newBlock) },
		"cairo":  func() { loop(200, 4, draw) },
		"zstd":   func() { loop(400, 8, func() { compress(message) }) },
	}[os.Args[1]]()
}
