package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func TestSplitItemsAgreesWithEncodingJSON(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	text := rapid.StringOf(rapid.RuneFrom([]rune(`{}[]"\,:aé`)))
	rapid.Check(t, func(t *rapid.T) {
		var want []string
		items := []json.RawMessage{}
		for _, fields := range rapid.SliceOf(rapid.MapOf(text, rapid.SliceOf(rapid.MapOf(text, text)))).Draw(t, "items") {
			item, _ := json.Marshal(fields)
			want, items = append(want, string(item)), append(items, item)
		}
		token := text.Draw(t, "token")
		list, _ := json.Marshal(map[string]any{"items": items, "metadata": map[string]any{"continue": token, "other": map[string]any{}}})

		var got []string
		envelope, err := splitItems(iotest.OneByteReader(bytes.NewReader(list)), func(item []byte) { got = append(got, string(item)) })
		var rest struct{ Metadata struct{ Continue string } }
		if err := errors.Join(err, json.Unmarshal(envelope, &rest)); err != nil || !slices.Equal(got, want) || rest.Metadata.Continue != token {
			t.Fatalf("got %q and %s, %v", got, envelope, err)
		}
		cut := rapid.IntRange(1, len(list)-1).Draw(t, "cut")
		if _, err := splitItems(bytes.NewReader(list[:cut]), func([]byte) {}); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("a list that was cut short gave %v", err)
		}
	})
}
