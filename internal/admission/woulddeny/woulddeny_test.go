package woulddeny

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

var today = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

func edit(person, path string, daysAgo int) Entry {
	object := v1alpha1.ObjectReference{Kind: "ConfigMap", Namespace: "shop", Name: "flags"}
	return EntryFor(v1alpha1.Person{Name: person}, object, v1alpha1.OperationUpdate, []string{path}, today.AddDate(0, 0, -daysAgo))
}

func stored(t *testing.T, tally Tally) (_ Tally, size int) {
	t.Helper()
	data, size := tally.Encode(today)
	decoded, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return decoded, size
}

func total(tally Tally) int {
	sum, _, _ := tally.LeftOut.Since(time.Time{})
	for _, entry := range tally.Entries {
		count, _, _ := entry.Days.Since(time.Time{})
		sum += count
	}
	return sum
}

func TestCountsOverWeeksAndThenForgets(t *testing.T) {
	var tally Tally
	for i, daysAgo := range []int{0, 0, 20, 60, 200} {
		tally.Add(edit(fmt.Sprint("role/sre/botocore-session-", i), "data.mode", daysAgo))
	}
	tally, _ = stored(t, tally)
	if len(tally.Entries) != 1 || total(tally) != 4 || tally.Entries[0].Person != "role/sre/*" {
		t.Fatalf("got %+v", tally)
	}
	if count, first, last := tally.Entries[0].Days.Since(today.AddDate(0, 0, -30)); count != 3 || first != "2026-05-12" || last != "2026-06-01" {
		t.Errorf("the last 30 days have %d, from %s to %s", count, first, last)
	}
}

func TestOneScriptDoesNotCrowdOthersOut(t *testing.T) {
	var tally Tally
	tally.Add(edit("ann", "data.mode", 30))
	for i := range 10_000 {
		tally.Add(edit("script", fmt.Sprint("data.key", i), 0))
	}
	if tally, _ = stored(t, tally); len(tally.Entries) != maxEntriesEach+2 || total(tally) != 10_001 || len(tally.LeftOut) > 0 {
		t.Errorf("got %d entries for %d writes, and %v left out", len(tally.Entries), total(tally), tally.LeftOut)
	}
}

func TestItsSizeIsBoundedAndNoWriteIsUncounted(t *testing.T) {
	var tally Tally
	for i := range 5000 {
		tally.Add(edit(fmt.Sprint(i, strings.Repeat("<", 900)), "data.mode", i%DaysKept))
	}
	if tally, size := stored(t, tally); size > maxBytes+4096 || total(tally) != 5000 {
		t.Errorf("%d bytes count %d writes", size, total(tally))
	}
}
