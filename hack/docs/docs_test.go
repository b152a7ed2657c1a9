package main

import (
	"encoding/json"
	"go/parser"
	"go/token"
	"reflect"
	"strings"
	"testing"
)

const someValues = `
server:
  # The port.
  # Not 80.
  port: 8080
  # Tags, such as a|b.
  tags: []
  # Anything.
  extra: {a: 1}
`

func TestSchemaAndPageComeFromTheValues(t *testing.T) {
	root, reference, err := describeValues([]byte(someValues), map[string]schema{"server.port": {"minimum": 1}, "server.extra": {}})
	if err != nil {
		t.Fatal(err)
	}
	got, err := json.Marshal(root["properties"])
	want := `{"server":{"additionalProperties":false,"properties":{` +
		`"extra":{"description":"Anything.","type":"object"},` +
		`"port":{"description":"The port. Not 80.","minimum":1,"type":"integer"},` +
		`"tags":{"description":"Tags, such as a|b.","items":{"type":"string"},"type":"array"}},` +
		`"required":["port"],"type":"object"}}`
	if err != nil || string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
	if row := "| `server.tags` | `[]` | Tags, such as a\\|b. |\n"; !strings.Contains(reference, row) {
		t.Errorf("the page lacks %q:\n%s", row, reference)
	}
}

func TestValuesMustBeDocumentedAndConstraintsCurrent(t *testing.T) {
	if _, _, err := describeValues([]byte(someValues), nil); err == nil || !strings.Contains(err.Error(), "server.extra.a needs a comment") {
		t.Errorf("a value with no comment gave %v", err)
	}
	if _, _, err := describeValues([]byte(someValues), map[string]schema{"server.extra": {}, "gone": {}}); err == nil || !strings.Contains(err.Error(), "[gone]") {
		t.Errorf("a stale constraint gave %v", err)
	}
}

func TestFindsMetrics(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "", `package p
var (
	a = prometheus.NewDesc("glassgate_a", "A" + ".", []string{"phase"}, nil)
	b = factory.NewHistogram(prometheus.HistogramOpts{Name: "glassgate_b", Help: "B."})
	c = prometheus.NewCounterVec(prometheus.CounterOpts{Name: "glassgate_c", Help: "C."}, []string{"x", "y"})
	d = fmt.Sprint("glassgate_d")
)`, 0)
	if err != nil {
		t.Fatal(err)
	}
	want := []metric{{"glassgate_a", "gauge", "A.", []string{"phase"}}, {"glassgate_b", "histogram", "B.", nil}, {"glassgate_c", "counter", "C.", []string{"x", "y"}}}
	if got := metricsIn(file); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
