package manifest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	yamlA = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
	yamlB = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\n"
	jsonA = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}`
	jsonB = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}}`
)

func read(text string) ([]Document, error) { return Read([]string{"-"}, strings.NewReader(text)) }

func places(documents []Document) string {
	var all []string
	for _, d := range documents {
		all = append(all, fmt.Sprintf("%s:%d", d.Object.GetName(), d.Line))
	}
	return strings.Join(all, " ")
}

func utf16(order unicode.Endianness, bom unicode.BOMPolicy, text string) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

var forms = map[string][2]string{
	"documents":                {yamlA + "---\n" + yamlB, "a:1 b:6"},
	"empty documents":          {"---\n---\n# note\n---\n" + yamlA + "--- # b\n\nnull\n---\n{}\n---", "a:5"},
	"end markers":              {"%YAML 1.1\n---\n" + yamlA + "...\n" + yamlB, "a:3 b:8"},
	"helm":                     {"Pulled: chart:1\nDigest: sha256:0\n---\n# Source: a.yaml\n" + yamlA, "a:5"},
	"CRLF and a BOM":           {"\ufeff" + strings.ReplaceAll(yamlA+"---\n"+yamlB, "\n", "\r\n"), "a:1 b:6"},
	"joined files":             {"\ufeff" + yamlA + "\ufeff---\n" + yamlB, "a:1 b:6"},
	"UTF-16":                   {utf16(unicode.LittleEndian, unicode.UseBOM, yamlA), "a:1"},
	"UTF-16 without a mark":    {utf16(unicode.BigEndian, unicode.IgnoreBOM, jsonA), "a:1"},
	"a marker in a string":     {yamlA + "data:\n  x: |\n    ---\n    kind: X\n", "a:1"},
	"indented":                 {"  " + strings.ReplaceAll(yamlA, "\n", "\n  "), "a:1"},
	"JSON with tabs":           {strings.ReplaceAll(jsonA, ", ", ",\n\t"), "a:1"},
	"a JSON stream":            {jsonA + "\n\n" + jsonB + jsonA, "a:1 b:3 a:3"},
	"JSON between markers":     {jsonA + "\n--- " + jsonB + " # note\n", "a:1 b:2"},
	"a JSON array":             {"[" + jsonA + "," + jsonB + "]", "a:1 b:1"},
	"nested Lists":             {"apiVersion: v1\nkind: List\nitems:\n- " + jsonA + "\n- {kind: List, items: [" + jsonB + "]}\n- {kind: List, items: null}", "a:1 b:1"},
	"a typed list":             {`{"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "a"}}]}`, "a:1"},
	"a kind that ends in List": {"apiVersion: x/v1\nkind: AllowList\nmetadata: {name: a}\nitems: [one]", "a:1"},
	"aliases":                  {"apiVersion: v1\nkind: X\nx: &m {name: a}\nmetadata: {<<: *m}", "a:1"},
}

func TestForms(t *testing.T) {
	for name, form := range forms {
		if documents, err := read(form[0]); err != nil || places(documents) != form[1] {
			t.Errorf("%s: got %q, %v; want %q", name, places(documents), err, form[1])
		}
	}
}

func TestValuesMeanWhatTheyMeanToKubectl(t *testing.T) {
	documents, err := read(yamlA + "x: [on, 0644, 9007199254740993, 1.5, 2026-01-31, '1']")
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := json.Marshal(documents[0].Object.Object["x"]); string(got) != `[true,420,9007199254740993,1.5,"2026-01-31","1"]` {
		t.Errorf("got %s", got)
	}
}

func TestErrors(t *testing.T) {
	bomb := yamlA + "x0: &x0 [a, a, a, a, a, a, a, a, a]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("x%d: &x%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*x%d,", i), 9))
	}
	for _, c := range [][2]string{
		{"# nothing\n---\n", "standard input: the input is empty"},
		{yamlA + "---\n" + yamlB + "data:\n\tx: hunter2\n", "stdin:10: invalid YAML"},
		{jsonA + "\n{\"kind\":\n hunter2}", "stdin:3: invalid JSON"},
		{jsonA + "\n" + jsonB[:20], "stdin:2: invalid JSON"},
		{yamlA + "data:\n  a: b\n c: d\ne: f", "stdin:7: invalid YAML: did not find expected key"},
		{yamlA + "\tlabels: {}", "not tabs"},
		{"apiVersion: v1\nkind:\u00a0X\nmetadata: {}", "no-break space"},
		{"```yaml\n" + yamlA + "```", "Markdown fence"},
		{yamlA + yamlB, "stdin:6: a second kind"},
		{" apiVersion: v1\n kind: X\n metadata: {name: a}\ndata: {}", "invalid YAML"},
		{yamlA + "---\nhunter2", "stdin:6: not a Kubernetes object"},
		{"kind: X\nmetadata: {name: a}", "stdin:1: not a Kubernetes object: apiVersion"},
		{"{kind: List, items: [" + jsonA + ", {apiVersion: v1, kind: X}]}", "stdin:1: item 2: this X has no metadata.name"},
		{yamlA + "  labels: {version: 1.0}", `metadata.labels["version"] is not a string`},
		{yamlA + "data: {{ hunter2 }}", "render it first"},
		{yamlA + "data: *hunter2", "unknown anchor"},
		{yamlA + "# caf\xe9", "stdin:5: byte 0xe9"},
		{bomb, "aliases expand past the limit"},
		{yamlA + "x: &x " + strings.Repeat("a", 1<<20) + "\ny: [" + strings.Repeat("*x,", 40) + "]", "aliases expand past the limit"},
		{yamlA + "x: &x [*x]", "stdin:1:"},
		{yamlA + "x: " + strings.Repeat("[", 20000), "invalid YAML"},
	} {
		if _, err := read(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.80q: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestFolders(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range map[string]string{
		"a.YML": yamlA, "below/b.json": jsonB, "README.md": "text", "values.yaml": "replicas: 2", "list.json": "[1]", ".git/c.yaml": yamlA, "empty.yaml": "",
	} {
		write(name, text)
	}
	if err := os.Symlink(dir, filepath.Join(dir, "loop")); err != nil {
		t.Fatal(err)
	}
	if documents, err := Read([]string{dir}, nil); err != nil || places(documents) != "a:1 b:1" {
		t.Errorf("got %q, %v", places(documents), err)
	}
	write("z.json", `// note`+"\n"+`{"apiVersion":"v1"}`)
	if _, err := Read([]string{dir}, nil); err == nil || !strings.Contains(err.Error(), "z.json:1") {
		t.Errorf("a manifest behind a comment was passed over: %v", err)
	}
	if err := os.Truncate(filepath.Join(dir, "empty.yaml"), MaxBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Read([]string{dir}, nil); err == nil || !strings.Contains(err.Error(), "empty.yaml: larger than the limit of 128 MiB") {
		t.Errorf("got %v", err)
	}
	write("kustomization.yaml", "resources: [a.YML]")
	if _, err := Read([]string{dir}, nil); err == nil || !strings.Contains(err.Error(), "kustomize build") {
		t.Errorf("got %v", err)
	}
}

// FuzzRead wants an error that says where, or objects that read back the same as JSON.
func FuzzRead(f *testing.F) {
	for _, form := range forms {
		f.Add(form[0])
	}
	located := regexp.MustCompile(`^stdin:\d+: |^stdin: .*UTF-16|the input is empty`)
	f.Fuzz(func(t *testing.T, text string) {
		documents, err := read(text)
		if err != nil && !located.MatchString(err.Error()) {
			t.Fatalf("an error without a place: %v", err)
		}
		for _, document := range documents {
			first, err := json.Marshal(document.Object.DeepCopy().Object)
			if err != nil {
				t.Fatal(err)
			}
			again, err := read(string(first))
			if err != nil || len(again) != 1 || again[0].Object.GetName() != document.Object.GetName() {
				t.Fatalf("%s reads back as %v, %v", first, again, err)
			}
		}
	})
}
