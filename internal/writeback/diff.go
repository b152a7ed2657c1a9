package writeback

import (
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// Files returns the edited files in order.
func (r *Result) Files() []render.File { return sortedFiles(r.Edits) }

// Diff returns the edits as a unified diff.
func (r *Result) Diff() string {
	var diff strings.Builder
	for _, file := range r.Files() {
		before := r.before[file]
		d := difflib.UnifiedDiff{A: lines(before), B: lines(r.Edits[file]), FromFile: "a/" + file.Path, ToFile: "b/" + file.Path, Context: 3}
		if before == nil {
			d.FromFile = "/dev/null"
		}
		if r.Edits[file] == nil {
			d.ToFile = "/dev/null"
		}
		// The lines around an edit are left out if they would show a Secret.
		text, _ := difflib.GetUnifiedDiffString(d)
		if slices.ContainsFunc(r.secrets, func(secret string) bool { return strings.Contains(text, secret) }) {
			d.Context = 0
			text, _ = difflib.GetUnifiedDiffString(d)
		}
		diff.WriteString(text)
	}
	return diff.String()
}

func lines(content []byte) []string {
	text, _ := yamledit.Text(content)
	var result []string
	for line := range strings.Lines(text) {
		result = append(result, strings.TrimRight(line, "\r\n")+"\n")
	}
	return result
}

// keptLines counts the lines of a file that an edit leaves as they are.
func keptLines(before, after []byte) (count int) {
	for _, block := range difflib.NewMatcher(lines(before), lines(after)).GetMatchingBlocks() {
		count += block.Size
	}
	return count
}

// Owed returns the change exactly, as a diff of each field's YAML, for a person to carry over.
func (c Change) Owed() string {
	if c.deletes() {
		return "- " + c.Object.String() + "\n"
	}
	if c.creates() && c.check() == nil {
		return signed("+", asYAML(c.fields[0].Value))
	}
	return fieldsDiff(c.Fields)
}

// renderedDiff shows all that differs between two views, but for what is random.
func (s *source) renderedDiff(before, after view) string {
	var diff strings.Builder
	for _, pair := range s.pairs(before, after) {
		switch {
		case len(pair.was) == 0:
			diff.WriteString("+ " + pair.id.String() + "\n" + fieldsDiff(field.Diff(nil, pair.is[0].Object)))
		case len(pair.is) == 0:
			diff.WriteString("- " + pair.id.String() + "\n")
		case !field.Equal(pair.was[0].Object, pair.is[0].Object):
			fields := field.Diff(pair.was[0].Object, pair.is[0].Object)
			fields = slices.DeleteFunc(fields, func(f v1alpha1.FieldChange) bool { return s.isRandom(pair.id, f.Path) })
			if len(fields) > 0 {
				diff.WriteString("# " + pair.id.String() + "\n" + fieldsDiff(fields))
			}
		}
	}
	return diff.String()
}

func fieldsDiff(fields []v1alpha1.FieldChange) string {
	var diff strings.Builder
	for _, f := range fields {
		diff.WriteString("@@ " + f.Path + "\n")
		before, after := side(field.Reverse(f)), side(f)
		if f.Redacted || len(before) == 0 || len(after) == 0 {
			diff.WriteString(signed("-", before) + signed("+", after))
			continue
		}
		for _, group := range difflib.NewMatcher(before, after).GetGroupedOpCodes(3) {
			for _, op := range group {
				if op.Tag == 'e' {
					diff.WriteString(signed(" ", before[op.I1:op.I2]))
				} else {
					diff.WriteString(signed("-", before[op.I1:op.I2]) + signed("+", after[op.J1:op.J2]))
				}
			}
		}
	}
	return diff.String()
}

// side is the lines of a change's new value.
func side(f v1alpha1.FieldChange) []string {
	value, err := field.Decode(f.New)
	switch text, isText := value.(string); {
	case f.Operation == v1alpha1.OperationDelete:
		return nil
	case err != nil:
		return []string{field.DescribeNew(f) + "\n"}
	case isText && strings.Contains(text, "\n"):
		return lines([]byte(text))
	}
	return asYAML(value)
}

func asYAML(value any) []string {
	content, _ := yamledit.Append(nil, value) // It came from JSON.
	return lines(content)
}

func signed(sign string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(sign + " " + line)
	}
	return text.String()
}
