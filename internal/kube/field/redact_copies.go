package field

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

const (
	// A value shorter than shortestTelling is found in other text by chance.
	shortestTelling = 4
	// longestPlain is too short for a manifest, even a compressed one.
	longestPlain = 100
)

var (
	// structured finds a manifest, and opaque a checksum or encoded bytes.
	structured = regexp.MustCompile(`[{\n]`)
	opaque     = regexp.MustCompile(`[A-Za-z0-9+=%]{22}|[A-Z][\w+/=%-]{21}|[\w+/=%-]{21}[A-Z]`)

	// namingTools fill their annotations with names, which a Secret may well hold too: its own namespace, say.
	namingTools = []string{"argocd.argoproj.io/", "meta.helm.sh/", "helm.sh/"}
)

// copies tells which annotations could repeat a sensitive value. Tools keep whole
// manifests there, in encodings of their own, and with values that may since
// have changed. So nothing is decoded: only short, plain text is shown.
type copies struct {
	// known has each value in its usual encodings.
	known []string
}

func newCopies(values []any) *copies {
	c := &copies{}
	for _, value := range values {
		c.add(value)
	}
	return c
}

func (c *copies) add(value any) {
	fields, _ := value.(map[string]any)
	for _, inner := range fields {
		c.add(inner)
	}
	items, _ := value.([]any)
	for _, inner := range items {
		c.add(inner)
	}
	text, _ := keyText(value)
	if len(text) > 2*longestPlain {
		return
	}
	decoded, _ := base64.StdEncoding.DecodeString(text)
	for _, plain := range []string{text, string(decoded), strings.TrimSpace(string(decoded))} {
		if raw := []byte(plain); plain != "" {
			c.known = append(c.known, plain, url.QueryEscape(plain), hex.EncodeToString(raw),
				base64.RawStdEncoding.EncodeToString(raw), base64.RawURLEncoding.EncodeToString(raw))
		}
	}
}

func (c *copies) mayBeIn(key string, value any) bool {
	text, isText := value.(string)
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	switch {
	case value == nil:
		return false
	case !isText, slices.Contains(c.known, strings.TrimRight(text, "=")), slices.Contains(c.known, text):
		return true
	case hasPrefix(v1alpha1.GroupVersion.Group + "/"):
		return false // A reason or a waiver is written to be shown.
	case structured.MatchString(text):
		return true
	case slices.ContainsFunc(namingTools, hasPrefix):
		return false
	}
	repeats := func(known string) bool { return len(known) >= shortestTelling && strings.Contains(text, known) }
	return len(text) > longestPlain || opaque.MatchString(text) || slices.ContainsFunc(c.known, repeats)
}
