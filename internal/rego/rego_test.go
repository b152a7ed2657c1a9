package rego

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/bundle"
)

const limitRule = "package p\n\ndeny contains \"too many\" if input.n > data.limits.n\n"

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o750)
		if target, isLink := strings.CutPrefix(text, "-> "); err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func deny(t *testing.T, opts Options) (string, error) {
	t.Helper()
	policy, err := Load(opts)
	if err != nil {
		return "", err
	}
	input, err := NewInput(struct {
		N int `json:"n"`
	}{3})
	if err != nil {
		t.Fatal(err)
	}
	value, err := policy.Eval(t.Context(), "p", "deny", input)
	return fmt.Sprint(value), err
}

func TestLayouts(t *testing.T) {
	var archive bytes.Buffer
	err := bundle.NewWriter(&archive).Write(bundle.Bundle{
		Data:    map[string]any{"limits": map[string]any{"n": 2}},
		Modules: []bundle.ModuleFile{{URL: "p.rego", Path: "p.rego", Raw: []byte(limitRule)}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, files := range map[string]map[string]string{
		"folder":  {"a/p.rego": limitRule, "limits/data.json": `{"n": 2}`, "README.md": "text", "p_test.rego": "not loaded", "loop": "-> ."},
		"windows": {"p.rego": "\ufeff" + strings.ReplaceAll(limitRule, "\n", "\r\n"), "d.yml": "\ufefflimits:\r\n  \"n\": 2\r\n"},
		"bundle":  {"bundle.tar.gz": archive.String()},
		"configmap": {
			"..2026_01_01/p.rego": limitRule, "..2026_01_01/data.yaml": `limits: {"n": 2}`,
			"..data": "-> ..2026_01_01", "p.rego": "-> ..data/p.rego", "data.yaml": "-> ..data/data.yaml",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := deny(t, Options{Paths: []string{folder(t, files)}}); got != "[too many]" || err != nil {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}

func TestErrorsNameFileAndLine(t *testing.T) {
	schema := []byte(`{"type": "object", "properties": {"n": {"type": "integer"}}, "additionalProperties": false}`)
	for want, body := range map[string]string{
		"rego_parse_error":          "deny contains ) if",
		"undefined ref: input.typo": "deny contains input.typo",
		"network built-ins are off": `deny contains http.send({})`,
		"divide by zero":            "deny contains 1 / (input.n - 3)",
		"time limit of 200ms":       "deny contains 1 if { r := numbers.range(1, 5000); some a in r; some b in r; some c in r; a + b + c < 0 }",
	} {
		t.Run(want, func(t *testing.T) {
			opts := Options{Paths: []string{folder(t, map[string]string{"p.rego": "package p\n\n" + body})}, InputSchema: schema}
			if strings.HasPrefix(want, "time limit") {
				opts.Timeout = 200 * time.Millisecond
			}
			if _, err := deny(t, opts); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "p.rego:3") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestDataMayNotHideARule(t *testing.T) {
	_, err := deny(t, Options{Paths: []string{folder(t, map[string]string{"p.rego": limitRule, "data.yaml": "p: {deny: []}"})}})
	if err == nil || !strings.Contains(err.Error(), "conflicting rule") {
		t.Errorf("got %v", err)
	}
}

func TestPrint(t *testing.T) {
	var out strings.Builder
	dir := folder(t, map[string]string{"p.rego": "package p\n\ndeny contains 1 if print(\"n is\", input.n)"})
	if _, err := deny(t, Options{Paths: []string{dir}, Print: &out}); err != nil || !strings.HasSuffix(out.String(), "p.rego:3: n is 3\n") {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
