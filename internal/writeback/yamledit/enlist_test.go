package yamledit

import "testing"

func TestEnlist(t *testing.T) {
	for name, c := range map[string][2]string{
		"comments stay": {
			"s:\n  a: # top\n    # first\n    x: 1 # one\n\n    w: 'z'\n  b: 2\n",
			"s:\n  as: # top\n    # first\n    - x: 1 # one\n\n      w: 'z'\n  b: 2\n",
		},
		"dashes as the file has them": {"l:\n- 1\ns:\n  a:\n    x: 1\n    w: 2\n", "l:\n- 1\ns:\n  as:\n  - x: 1\n    w: 2\n"},
		"a literal moves whole":       {"s:\n  a:\n    v: |\n      x\n\n       w\n", "s:\n  as:\n    - v: |\n        x\n\n         w\n"},
		"CRLF and a quoted key":       {"s:\r\n  \"a\":\r\n    x: 1\r\n    w: 2\r\n", "s:\r\n  \"as\":\r\n    - x: 1\r\n      w: 2\r\n"},
		"anchor":                      {"s:\n  a: &p # c\n    x: 1\nt: *p\n", "s:\n  as: # c\n    - &p\n      x: 1\nt: *p\n"},
		"alias":                       {"t: &p {x: 1}\ns:\n  a: *p\n", "t: &p {x: 1}\ns:\n  as:\n    - *p\n"},
		"flow":                        {"s:\n  a: {x: 1} # c\n", "s:\n  as:\n    - {x: 1} # c\n"},
		"inside flow":                 {"s: {a: {x: 1}, b: 2}\n", "s: {as: [{x: 1}], b: 2}\n"},
		"JSON":                        {`{"s": {"a": {"x": 1}}}`, `{"s": {"as": [{"x":1}]}}`},
		"from a merge key":            {"t: &p\n  a: {x: 1}\ns:\n  <<: *p\n", "t: &p\n  a: {x: 1}\ns:\n  as:\n    - x: 1\n"},
	} {
		if got, err := Enlist([]byte(c[0]), 0, []any{"s"}, "a", "as"); err != nil || string(got) != c[1] {
			t.Errorf("%s: got %v\n%s\nwant\n%s", name, err, got, c[1])
		}
	}
}
