package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// The webhook's usual heap of 8 MiB may double within leastLimit. Past that, it may grow by a quarter.
	leastLimit = 24 << 20
	// runtimeMemory is about what counts towards the limit beside the heap.
	runtimeMemory = 10 << 20
)

// keepMemorySmall sets Go's soft memory limit anew after each collection. Left alone, the
// heap doubles after every burst. A fixed limit would slow a large review or a large chart to a crawl.
func keepMemorySmall() {
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(leastLimit, int64(live[0].Value.Uint64())*5/4+runtimeMemory))
	runtime.AddCleanup(new(*byte), func(struct{}) { keepMemorySmall() }, struct{}{})
}
