// SPDX-License-Identifier: GPL-2.0-only

// Go's subject. ../../subject.py describes the commands, but for these:
//
//	careless N   churn N blocks, and use each after its wrapper is unreachable; print "early"
//	             and how many were finalized meanwhile
//	paced N      churn N blocks, and collect after every fourth
package main

// #include <stdlib.h>
// #include "../native.h"
import "C"

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	_ "extmem"
)

// With no pointer that Go knows of, it would share an allocation, and live as long as its neighbours.
type wrapper struct{ block unsafe.Pointer }

var kept [][]byte

func newBlock(canary bool, finalized func()) *wrapper {
	w := &wrapper{unsafe.Pointer(C.block_new(C.bool(canary)))}
	runtime.SetFinalizer(w, func(w *wrapper) {
		finalized()
		C.block_free((*C.struct_block)(w.block))
	})
	return w
}

func drop() {
	newBlock(false, func() {})
}

func repeat(count string, action func()) {
	times, err := strconv.Atoi(count)
	if err != nil {
		panic(err)
	}
	for ; times > 0; times-- {
		action()
	}
}

func report(word string) {
	text := C.CString(word)
	C.native_report(text)
	C.free(unsafe.Pointer(text))
}

func work(blocks string) {
	repeat(blocks, drop)
	report("worked")
}

func threads(count, blocks string) {
	var workers sync.WaitGroup
	repeat(count, func() {
		workers.Add(1)
		go func() {
			work(blocks)
			workers.Done()
		}()
	})
	workers.Wait()
}

func careless(count string) {
	early := 0
	repeat(count, func() {
		var finalized atomic.Bool
		newBlock(false, func() { finalized.Store(true) })
		time.Sleep(5 * time.Millisecond)
		if finalized.Load() {
			early++
		}
	})
	fmt.Println("early", early)
}

func paced(count string) {
	made := 0
	repeat(count, func() {
		drop()
		if made++; made%4 == 0 {
			runtime.GC()
		}
	})
}

func run(line string, words []string) {
	switch words[0] {
	case "churn":
		repeat(words[1], drop)
	case "careless":
		careless(words[1])
	case "paced":
		paced(words[1])
	case "keep":
		repeat(words[1], func() { kept = append(kept, []byte(strings.Repeat("x", 1<<20))) })
	case "threads":
		threads(words[1], words[2])
	case "background":
		go work(words[1])
	case "plant":
		canary := newBlock(true, func() {})
		runtime.GC()
		runtime.KeepAlive(canary)
	case "turn", "generational":
		time.Sleep(10 * time.Millisecond)
	case "stop":
		debug.SetGCPercent(-1)
	case "exit":
		status, _ := strconv.Atoi(words[1])
		os.Exit(status)
	case "sleep":
		report("sleeping")
		time.Sleep(time.Hour)
	default:
		C.native_obey(C.CString(line))
	}
}

func main() {
	report("done")
	for input := bufio.NewScanner(os.Stdin); input.Scan(); report("done") {
		run(input.Text(), strings.Fields(input.Text()))
	}
}
