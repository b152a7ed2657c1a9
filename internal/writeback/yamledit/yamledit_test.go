package yamledit

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

func read(t interface{ Fatalf(string, ...any) }, text string) any {
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func TestUpdate(t *testing.T) {
	// The wanted value is that of the expected text.
	for name, c := range map[string][2]string{
		"comment stays":        {"a:   1   # why\nb: 2\n", "a:   3   # why\nb: 2\n"},
		"quotes stay":          {"a: 'x'\nb: \"y\"\n", "a: 'it''s'\nb: \"z\"\n"},
		"strings stay strings": {"a: x\nb: x\nc: x\nd: x\n", "a: \"1.10\"\nb: \"on\"\nc: \"012\"\nd: \"1:30\"\n"},
		"versions are plain":   {"a: x\nb: x\n", "a: 1.2.3\nb: 512Mi\n"},
		"empty map grows":      {"r: {} # none\n  # limits:\nz: 1\n", "r: # none\n  limits:\n    cpu: 1\n  # limits:\nz: 1\n"},
		"null grows":           {"r:\nz: 1\n", "r:\n  - a\nz: 1\n"},
		"last entry goes":      {"r: # why\n  a: 1\nz: 1\n", "r: {} # why\nz: 1\n"},
		"key after comments":   {"r: {}\n  # limits:\n\n# end\n", "r: {}\n  # limits:\nz: 1\n\n# end\n"},
		"indentation followed": {"a:\n    b:\n    - x\n", "a:\n    b:\n    - x\n    c:\n        d:\n        - 1\n"},
		"item in the middle":   {"- name: a # 1\n- name: c # 3\n", "- name: a # 1\n- name: b\n  value: x\n- name: c # 3\n"},
		"item at the front":    {"l:\n- b\n", "l:\n- a\n- b\n"},
		"item goes":            {"- name: a # 1\n- name: b # 2\n  v: 1\n", "- name: b # 2\n  v: 2\n"},
		"key beside a dash":    {"- a: 1\n  b: 2\n", "- b: 2\n"},
		"line of a literal":    {"a: | # conf\n      x\n\n      y\nb: 1\n", "a: | # conf\n      x\n\n      z\nb: 1\n"},
		"literal over comment": {"a: x\n  # note\n", "a: \"x\\ny\"\n  # note\n"},
		"after a kept literal": {"a: |+\n  x\n\n", "a: |+\n  x\n\nb: 1\n"},
		"folded plain":         {"a: one\n  two\nb: 1\n", "a: three\nb: 1\n"},
		"flow":                 {"a: {x: 1, z: [\"p\"]} # c\n", "a: {x: 2, z: [\"p\", \"q\"], w: s} # c\n"},
		"flow with comments":   {"a: [\n  p, # 1\n  q # 2\n]\n", "a: [\n  p, # 1\n  q, # 2\n  r\n]\n"},
		"alias":                {"a: &x 1\nb: *x\n", "a: &x 1\nb: 2\n"},
		"anchor alone":         {"a: &x 1\nb: *x\n", "a: &x 2\nb: 1\n"},
		"anchor and alias":     {"a: &x 1\nb: *x\n", "a: &x 2\nb: *x\n"},
		"anchor goes":          {"a: &x 1\nb: *x\n", "b: 1\n"},
		"merge key":            {"a: &x\n  k: 1\nb:\n  <<: *x\n", "a: &x\n  k: 1\nb:\n  <<: *x\n  k: 2\n"},
		"tag":                  {"a: !!str 1\n", "a: 2\n"},
		"only comments":        {"# nothing yet", "# nothing yet\na: 1\n"},
		"empty root":           {"{}\n", "a: 1\n"},
		"no final newline":     {"a: 1", "a: 1\nb: 2"},
		"BOM and CRLF":         {"\ufeffa: é\r\n", "\ufeffa: é\r\nb:\r\n  c: 1\r\n"},
		"JSON":                 {"{\n\t\"a\": 1,\n\t\"b\": 2\n}\n", "{\n\t\"a\": \"<\",\n\t\"c\": {\n\t\t\"d\": true\n\t}\n}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Update([]byte(c[0]), 0, read(t, c[1]))
			if err != nil || string(got) != c[1] {
				t.Errorf("got %v\n%s\nwant\n%s", err, got, c[1])
			}
		})
	}
}

func TestDocuments(t *testing.T) {
	const src = "a: 1\n--- # second\nb: 2\n---\n"
	check := func(want string) func([]byte, error) {
		return func(got []byte, err error) {
			t.Helper()
			if err != nil || string(got) != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
	}
	check("a: 1\n--- # second\nb: 3\n---\n")(Update([]byte(src), 1, map[string]any{"b": 3}))
	check("a: 1\n---\n")(Remove([]byte(src), 1))
	check("b: 2\n")(Remove([]byte("a: 1\n---\nb: 2\n"), 0))
	check("")(Remove([]byte("# licence\n---\na: 1\n"), 1))
	check(src + "c: 1\n")(Append([]byte(src), map[string]any{"c": 1}))
	check("a: 1\n---\nc: 1\n")(Append([]byte("a: 1"), map[string]any{"c": 1}))

	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	before, _ := utf16.String("a: 1\r\n")
	after, _ := utf16.String("a: 2\r\n")
	check(after)(Update([]byte(before), 0, map[string]any{"a": 2}))
}

func TestRefusals(t *testing.T) {
	bomb := "a: &a [x, x, x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c < 'l'; c++ {
		bomb += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 10) + "]\n"
	}
	for src, want := range map[string]string{
		"a: [1\n":        "line 1",
		"x: 1\n? a\n: 1": "line 2 of the document uses YAML syntax",
		bomb:             "more than 2000000 values",
	} {
		if _, err := Update([]byte(src), 0, map[string]any{"a": 2}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", src, err, want)
		}
	}
}
