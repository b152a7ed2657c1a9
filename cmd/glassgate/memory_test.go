package main

import "testing"

func TestTheHeapAlwaysHasRoomToGrow(t *testing.T) {
	for liveMiB, want := range map[uint64]int{0: 150, 4: 150, 10: 70, 13: 30, 17: 25, 4000: 25} {
		if got := growthPercent(liveMiB << 20); got != want {
			t.Errorf("with %d MiB live it may grow by %d%%, want %d%%", liveMiB, got, want)
		}
	}
}
