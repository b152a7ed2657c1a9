package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Between two collections the heap may grow to usualHeap, and by these shares of what is live at least and at most.
const (
	usualHeap    = 17 << 20
	leastPercent = 25
	mostPercent  = 150
)

// keepMemorySmall tunes the collector anew after each collection. Left alone, it lets the heap
// double after every burst. A memory limit will not do: the runtime's own memory counts towards
// it, and can leave the heap so little room that the collector never rests.
func keepMemorySmall() {
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), func(struct{}) { keepMemorySmall() }, struct{}{})
}

func growthPercent(liveBytes uint64) int {
	percent := int(100*usualHeap/max(liveBytes, 1)) - 100
	return min(max(percent, leastPercent), mostPercent)
}
