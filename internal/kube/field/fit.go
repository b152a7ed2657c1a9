package field

import (
	"cmp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// RecordLimit is how many bytes of changes leave room, within etcd's 1.5 MiB,
// for the rest of a record and for a status that names their paths again.
const RecordLimit = 700 << 10

const (
	digestSize = len(`Digest"sha256:"`) + 64
	// overhead is a change's size in JSON without its path and values.
	overhead = len(`{"path":,"operation":"Update","old":,"new":,"redacted":true,"index":1000000},`)
)

// Fit puts digests in place of the largest values until the changes take at most
// limit bytes as JSON, and tells whether they do. It works in place.
func Fit(changes []v1alpha1.FieldChange, limit int) bool {
	type slot struct {
		value  **apiextensionsv1.JSON
		digest *string
	}
	var slots []slot
	size := 0
	for i := range changes {
		change := &changes[i]
		size += overhead + len(Encode(change.Path).Raw)
		// Of two equal sizes the new value goes first: it can be read from the cluster.
		for _, s := range []slot{{&change.New, &change.NewDigest}, {&change.Old, &change.OldDigest}} {
			if *s.value != nil {
				size += len((*s.value).Raw)
				slots = append(slots, s)
			} else if *s.digest != "" {
				size += digestSize
			}
		}
	}
	slices.SortStableFunc(slots, func(a, b slot) int { return cmp.Compare(len((*b.value).Raw), len((*a.value).Raw)) })
	for _, s := range slots {
		saved := len((*s.value).Raw) - digestSize
		if size <= limit || saved <= 0 {
			break
		}
		size -= saved
		Shrink(s.value, s.digest)
	}
	return size <= limit
}

// Size is how many bytes the values of some changes take.
func Size(changes []v1alpha1.FieldChange) (size int) {
	for _, change := range changes {
		for _, value := range []*apiextensionsv1.JSON{change.Old, change.New} {
			if value != nil {
				size += len(value.Raw)
			}
		}
	}
	return size
}

// Shrink puts a digest in place of a value, unless that would take more room.
func Shrink(value **apiextensionsv1.JSON, digest *string) {
	if *value != nil && len((*value).Raw) > digestSize {
		*digest, *value = digestOf(*value), nil
	}
}

// Diff is DiffBy and Fit, with all that the redactor hides. Where there are too
// many changes even for their paths to fit, it records top-level fields whole.
func (r Redactor) Diff(keys SchemaKeys, before, after map[string]any, limit int) []v1alpha1.FieldChange {
	mask := r.Mask(before, after)
	if changes := diff(keys, mask, before, after); Fit(changes, limit) {
		return changes
	}
	d := differ{mask: mask}
	before, after = Declared(before), Declared(after)
	d.whole(Keys("metadata"), without(before["metadata"]), without(after["metadata"]))
	d.whole(nil, without(before, "metadata"), without(after, "metadata"))
	Fit(d.changes, limit)
	return d.changes
}

func (d *differ) whole(path Path, before, after map[string]any) {
	for _, key := range keysOf(before, after) {
		if !Equal(before[key], after[key]) {
			d.add(append(path, Step{Key: key}), before[key], after[key], nil)
		}
	}
}
