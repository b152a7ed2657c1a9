// Package woulddeny is the tally of what warn mode would have denied: who wrote what, and how
// often on each day. The webhook keeps it in one ConfigMap of bounded size, and the plugin reads it.
package woulddeny

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/text"
)

const (
	// ConfigMap is in glassgate's namespace.
	ConfigMap = "glassgate-warnings"
	dataKey   = "tally.v1.json"
)

// The bounds of a tally.
const (
	DaysKept = 91
	maxBytes = 512 << 10
	// maxEntries bounds a replica's memory while it cannot store its counts.
	maxEntries = 4000
	// Past maxEntriesEach, a person's further writes are counted by kind alone.
	maxEntriesEach = 100
	maxFields      = 5
	maxText        = 253
)

// Days has a count for each day, as 2026-01-31 in UTC.
type Days map[string]int

// Since sums the days from that of a time on, and returns the first and the last of them.
func (d Days) Since(start time.Time) (count int, first, last string) {
	for day, n := range d {
		if day >= dayOf(start) {
			count, first, last = count+n, min(cmp.Or(first, day), day), max(last, day)
		}
	}
	return count, first, last
}

func (d Days) plus(more Days) Days {
	if d == nil {
		d = Days{}
	}
	for day, n := range more {
		d[day] += n
	}
	return d
}

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// Entry counts the writes of one sort by one person.
type Entry struct {
	// Person has * for a session name that was generated.
	Person string `json:"person"`
	// Kind is written as in an exemption.
	Kind string `json:"kind"`
	// Namespace and Operation are * where the person has too many entries to tell them apart.
	Namespace string `json:"namespace,omitempty"`
	Operation string `json:"operation"`
	// Fields are those of an update, unless they are too many.
	Fields []string `json:"fields,omitempty"`
	// Example is the name of one of the objects.
	Example string `json:"example"`
	Days    Days   `json:"days"`
}

// EntryFor counts one write.
func EntryFor(person v1alpha1.Person, object v1alpha1.ObjectReference, operation v1alpha1.Operation, paths []string, at time.Time) Entry {
	entry := Entry{
		Person: text.Shorten(person.Pattern(), 4*maxText), Kind: object.GroupVersionKind().GroupKind().String(), Namespace: object.Namespace,
		Operation: string(operation), Example: text.Shorten(object.Name, maxText), Days: Days{dayOf(at): 1},
	}
	isLong := func(path string) bool { return len(path) > maxText }
	if operation == v1alpha1.OperationUpdate && len(paths) <= maxFields && !slices.ContainsFunc(paths, isLong) {
		entry.Fields = slices.Sorted(slices.Values(paths))
	}
	return entry
}

func (e Entry) isLike(other Entry) bool {
	return e.Person == other.Person && e.Kind == other.Kind && e.Namespace == other.Namespace &&
		e.Operation == other.Operation && slices.Equal(e.Fields, other.Fields)
}

// Tally is all that was counted. The zero value is empty.
type Tally struct {
	Entries []Entry `json:"entries"`
	// LeftOut counts the writes whose entries there was no room for.
	LeftOut Days `json:"leftOut,omitempty"`
}

// Add counts an entry's writes.
func (t *Tally) Add(entry Entry) {
	at := slices.IndexFunc(t.Entries, entry.isLike)
	if at < 0 && t.entriesOf(entry.Person) >= maxEntriesEach {
		entry.Namespace, entry.Operation, entry.Fields = "*", "*", nil
		at = slices.IndexFunc(t.Entries, entry.isLike)
	}
	switch {
	case at >= 0:
		t.Entries[at].Days = t.Entries[at].Days.plus(entry.Days)
	case len(t.Entries) < maxEntries:
		entry.Days = maps.Clone(entry.Days)
		t.Entries = append(t.Entries, entry)
	default:
		t.LeftOut = t.LeftOut.plus(entry.Days)
	}
}

func (t *Tally) entriesOf(person string) (count int) {
	for _, entry := range t.Entries {
		if entry.Person == person {
			count++
		}
	}
	return count
}

// Merge adds another tally's counts.
func (t *Tally) Merge(other Tally) {
	for _, entry := range other.Entries {
		t.Add(entry)
	}
	t.LeftOut = t.LeftOut.plus(other.LeftOut)
}

// Encode returns the ConfigMap's data, and its size. First it forgets the days that are too old.
// If the entries still do not fit, those that were seen longest ago go, and of one day the rarest.
func (t *Tally) Encode(now time.Time) (data map[string]string, size int) {
	oldest := now.AddDate(0, 0, -DaysKept)
	isOld := func(day string, _ int) bool { return day < dayOf(oldest) }
	type ranked struct {
		Entry

		count int
		last  string
	}
	var entries []ranked
	for _, entry := range t.Entries {
		maps.DeleteFunc(entry.Days, isOld)
		if count, _, last := entry.Days.Since(oldest); count > 0 {
			entries = append(entries, ranked{entry, count, last})
		}
	}
	slices.SortStableFunc(entries, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.last, a.last), b.count-a.count) })
	maps.DeleteFunc(t.LeftOut, isOld)
	t.Entries = nil
	for _, entry := range entries {
		encoded, _ := json.Marshal(entry.Entry) // It is text and numbers.
		if size += len(encoded) + 1; size > maxBytes {
			t.LeftOut = t.LeftOut.plus(entry.Days)
		} else {
			t.Entries = append(t.Entries, entry.Entry)
		}
	}
	encoded, _ := json.Marshal(t)
	return map[string]string{dataKey: string(encoded)}, len(encoded)
}

// Decode reads the ConfigMap's data. After an error the tally is empty.
func Decode(data map[string]string) (Tally, error) {
	var t Tally
	if data[dataKey] == "" {
		return t, nil
	}
	if err := json.Unmarshal([]byte(data[dataKey]), &t); err != nil {
		return Tally{}, fmt.Errorf("the key %s of the ConfigMap %s is damaged: %w", dataKey, ConfigMap, err)
	}
	return t, nil
}
