// SPDX-License-Identifier: GPL-2.0-only

package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func kib(key string) int {
	status, err := os.ReadFile("/proc/self/status")
	check(err)
	_, rest, _ := strings.Cut(string(status), key+":")
	value, err := strconv.Atoi(strings.Fields(rest)[0])
	check(err)
	return value
}

func cpu() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// loop is as in meter.py.
func loop(count, every int, item func()) {
	var heap []*[4]*int
	if os.Getenv("BIG_HEAP") != "" {
		heap = make([]*[4]*int, 2_500_000)
	}
	for i := range heap {
		heap[i] = new([4]*int)
	}
	if times, err := strconv.Atoi(os.Getenv("TIMES")); err == nil {
		count *= times
	}
	forced := os.Getenv("FORCE_GC") != ""
	check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	rss, before := kib("VmRSS"), cpu()
	for i := 1; i <= count; i++ {
		item()
		if forced && i%every == 0 {
			runtime.GC()
		}
	}
	used := (cpu() - before).Seconds()
	fmt.Printf("{\"excess\": %d, \"cpu\": %f}\n", (kib("VmHWM")-rss)/1024, used)
	runtime.KeepAlive(heap)
}
