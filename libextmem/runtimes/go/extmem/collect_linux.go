// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause

package extmem

// #include <stdint.h>
import "C"

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

func metric(name string) (value uint64, known bool) {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	if samples[0].Value.Kind() != metrics.KindUint64 {
		return 0, false
	}
	return samples[0].Value.Uint64(), true
}

// Before Go 1.21, what debug.SetGCPercent has set cannot be read without changing it.
func isStopped() bool {
	if percent, known := metric("/gc/gogc:percent"); known {
		return int64(percent) < 0
	}
	return os.Getenv("GOGC") == "off"
}

//export extmemCollect
func extmemCollect(mayOverride, giveBack C.int) C.int {
	switch {
	case mayOverride == 0 && isStopped():
		return 0
	case giveBack != 0:
		debug.FreeOSMemory()
	default:
		runtime.GC()
	}
	return 1
}

//export extmemCollections
func extmemCollections() C.uint64_t {
	cycles, _ := metric("/gc/cycles/total:gc-cycles")
	return C.uint64_t(cycles)
}
