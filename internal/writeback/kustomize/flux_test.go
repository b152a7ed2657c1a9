package kustomize

import (
	"testing"

	"github.com/glassgate/glassgate/internal/kube/field"
)

func TestWithVariables(t *testing.T) {
	for name, c := range map[string]struct{ written, filled, wanted, want any }{
		"after a variable":  {"${HOST}/web:1.9", "example.com/web:1.9", "example.com/web:1.10", "${HOST}/web:1.10"},
		"before a variable": {"http://${HOST}", "http://shop", "https://shop", "https://${HOST}"},
		"a new dollar":      {"echo", "echo", "echo ${HOME}", "echo $${HOME}"},
		"another line":      {"a: ${A}\nb: 1\nc: ${C}\n", "a: 1\nb: 1\nc: 3\n", "a: 1\nb: 2\nc: 3\n", "a: ${A}\nb: 2\nc: ${C}\n"},
		"a new item":        {[]any{"--port=${PORT}"}, []any{"--port=80"}, []any{"--safe", "--port=80"}, []any{"--safe", "--port=${PORT}"}},
		"a new key": {
			map[string]any{"size": "${SIZE}"}, map[string]any{"size": int64(2)},
			map[string]any{"size": int64(2), "safe": true}, map[string]any{"size": "${SIZE}", "safe": true},
		},
	} {
		if got := withVariables(c.written, c.filled, c.wanted); !field.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
