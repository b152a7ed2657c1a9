package field

import (
	"flag"
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// Few keys and values, so that two objects have much in common.
var (
	anyKey    = rapid.SampledFrom([]string{"a", "name", "labels", "ports", "port", "protocol", "x.y/z", `"]`, ""})
	anyScalar = rapid.SampledFrom([]any{"a", "b", "UDP", "1", "", "a,b]", int64(1), int64(1 << 60), 1.5, true})
)

func anyValue(depth int) *rapid.Generator[any] {
	if depth == 0 {
		return anyScalar
	}
	inner := anyValue(depth - 1)
	fields := rapid.MapOfN(anyKey, inner, 0, 4)
	item := rapid.Custom(func(t *rapid.T) any {
		item := fields.Draw(t, "item")
		item["name"], item["port"] = anyScalar.Draw(t, "name"), anyScalar.Draw(t, "port")
		return item
	})
	return rapid.OneOf(anyScalar, fields.AsAny(), rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.SliceOfN(item, 0, 4).AsAny())
}

func TestApplyGivesTheNewObjectAndUndoTheOld(t *testing.T) {
	objects := rapid.MapOfN(anyKey, anyValue(3), 0, 6)
	rapid.Check(t, func(t *rapid.T) {
		before, after := objects.Draw(t, "before"), objects.Draw(t, "after")
		changes, got := Diff(before, after), runtime.DeepCopyJSON(before)
		if err := Apply(got, changes...); err != nil || !Equal(got, after) {
			t.Fatalf("Apply gave %v (%v)", got, err)
		}
		if err := Undo(got, changes...); err != nil || !Equal(got, before) {
			t.Fatalf("Undo gave %v (%v)", got, err)
		}
	})
}

func TestListsMatchByKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var before, after []any
		differing := 0
		for _, name := range rapid.SliceOfDistinct(rapid.String(), rapid.ID).Draw(t, "names") {
			was, is := rapid.IntRange(0, 2).Draw(t, "was"), rapid.IntRange(0, 2).Draw(t, "is")
			if was > 0 {
				before = append(before, map[string]any{"name": name, "value": int64(was)})
			}
			if is > 0 {
				after = append(after, map[string]any{"name": name, "value": int64(is)})
			}
			if was != is {
				differing++
			}
		}
		last := map[string]any{"name": "\x00 in both"}
		from, to := map[string]any{"env": append(before, last)}, map[string]any{"env": append(after, last)}
		changes := Diff(from, to)
		if err := Apply(from, changes...); err != nil || !Equal(from, to) || len(changes) != differing {
			t.Fatalf("%d changes for %d items gave %v (%v)", len(changes), differing, from, err)
		}
	})
}

func TestPathsReadBackAsPrinted(t *testing.T) {
	step := rapid.Custom(func(t *rapid.T) Step {
		if text := rapid.String().Draw(t, "text"); rapid.Bool().Draw(t, "item") {
			return Step{Item: []ItemKey{{"key", text}, {"effect", "x"}}}
		}
		return Step{Key: rapid.OneOf(anyKey, rapid.String()).Draw(t, "key")}
	})
	rapid.Check(t, func(t *rapid.T) {
		path := Path(rapid.SliceOfN(step, 1, 4).Draw(t, "path"))
		got, err := Parse(path.String())
		if err != nil || len(got) != len(path) || !got.Under(path) || !Under(path.String(), path[:1].String()) {
			t.Fatalf("%s was read as %s (%v)", path, got, err)
		}
	})
}

func TestADiffKeepsToItsLimit(t *testing.T) {
	data := rapid.MapOf(rapid.String(), rapid.StringN(0, 400, -1).AsAny())
	rapid.Check(t, func(t *rapid.T) {
		changes := Redactor{}.Diff(nil, map[string]any{"data": data.Draw(t, "before")}, map[string]any{"data": data.Draw(t, "after")}, 1000)
		if size := len(Encode(changes).Raw); size > 1000 {
			t.Fatalf("%d bytes", size)
		}
	})
}
