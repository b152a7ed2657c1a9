package settings

import (
	"strings"
	"testing"
)

func TestBadSettingsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"failclosed: true":                                           `unknown field "failclosed"`,
		"failClosed: true\nfailClosed: false":                        "already set",
		"identities: [":                                              "line 1",
		"identities: {people: {users: a}}":                           "identities.people.users",
		`identities: {machines: {groups: [""]}}`:                     "identities.machines.groups[0]",
		`identities: {people: {users: ["system:serviceaccount:*"]}}`: "identities.people is too wide",
		"identities: {gitOps: {groups: [system:authenticated]}}":     "identities.gitOps is too wide",
		"exemptions: [{}]":                                           "exemptions[0] would exempt everything",
		"exemptions: [{kinds: [configmaps]}]":                        `exemptions[0].kinds[0]: "configmaps" is not a kind`,
		"exemptions: [{fields: [metadata.labels.a/b]}]":              "exemptions[0].fields[0]",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestPatterns(t *testing.T) {
	for _, test := range []struct {
		pattern, name string
		want          bool
	}{
		{"a", "a", true}, {"a", "ab", false}, {"*", "", true}, {"a*", "a/b:c", true}, {"a*a", "a", false},
		{"a*b*c", "abbc", true}, {"a*b*c", "acb", false}, {"*.b", "axb", false},
	} {
		if got := (Patterns{test.pattern}).Match(test.name); got != test.want {
			t.Errorf("%q on %q is %t", test.pattern, test.name, got)
		}
	}
}
