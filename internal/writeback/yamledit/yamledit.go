// Package yamledit changes the value of a YAML or JSON document by splicing
// bytes, so that comments, quoting, order, indentation and line endings outside
// the change stay as they were. No YAML encoder does that.
//
// Values are those of decoded JSON, with int64 for whole numbers. Text is read
// as Kubernetes and Helm read it: an unquoted on or yes is true.
package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/util/json"
)

// maxSteps bounds the splices of one update.
const maxSteps = 2000

// Documents returns the value of each document of a file. An empty document is
// nil. The other functions take an index into this list.
func Documents(src []byte) ([]any, error) {
	f, err := split(src)
	if err != nil {
		return nil, err
	}
	values := make([]any, len(f.documents))
	for i, text := range f.documents {
		d, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", i+1, err)
		}
		values[i] = d.root.value
	}
	return values, nil
}

// Update returns the file with as few bytes changed as it takes for one
// document to have the wanted value.
func Update(src []byte, index int, want any) ([]byte, error) {
	f, err := split(src)
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= len(f.documents) {
		return nil, fmt.Errorf("there is no document %d", index+1)
	}
	if want, err = normalize(want); err != nil {
		return nil, err
	}
	for range maxSteps {
		d, err := parse(f.documents[index])
		if err != nil {
			return nil, err
		}
		if Equal(d.root.value, want) {
			return f.join()
		}
		if d.unplaced != nil {
			return nil, d.unplaced
		}
		e := editor{document: d, newline: f.newline, layout: layoutOf(d)}
		s := e.keepAliases(e.step(d.root, want))
		f.documents[index] = d.text[:s.start] + s.text + d.text[s.end:]
	}
	return nil, errors.New("the change is too large to make in place")
}

// Append returns the file with one more document at its end.
func Append(src []byte, value any) ([]byte, error) {
	f, err := split(src)
	if err != nil {
		return nil, err
	}
	if value, err = normalize(value); err != nil {
		return nil, err
	}
	last := &f.documents[len(f.documents)-1]
	if *last != "" && !strings.HasSuffix(*last, "\n") {
		*last += f.newline
	}
	lines := defaultLayout.block(value, 0)
	if !blank(*last) {
		lines = slices.Insert(lines, 0, "---")
	}
	*last += strings.Join(lines, f.newline) + f.newline
	return f.join()
}

// Remove returns the file without one document, or nil if no other has a value.
func Remove(src []byte, index int) ([]byte, error) {
	f, err := split(src)
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= len(f.documents) {
		return nil, fmt.Errorf("there is no document %d", index+1)
	}
	f.documents = slices.Delete(f.documents, index, index+1)
	if !slices.ContainsFunc(f.documents, func(text string) bool { return !blank(text) }) {
		return nil, nil
	}
	if index == 0 {
		f.documents[0] = strings.TrimPrefix(f.documents[0], "---"+f.newline)
	}
	return f.join()
}

// Text returns a file as UTF-8 without a byte order mark.
func Text(src []byte) (string, error) {
	f, err := split(src)
	if err != nil {
		return "", err
	}
	return strings.Join(f.documents, ""), nil
}

func blank(text string) bool {
	d, err := parse(text)
	return err == nil && d.root.value == nil
}

func normalize(value any) (any, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var normal any
	err = json.Unmarshal(data, &normal)
	return normal, err
}

// file is a file cut into documents, each with the separator that starts it.
type file struct {
	documents []string
	newline   string
	encoding  encoding.Encoding
}

var separator = regexp.MustCompile(`(?m)^---([ \t\r]|$)`)

func split(src []byte) (*file, error) {
	f := &file{newline: "\n", encoding: encoding.Nop}
	switch {
	case bytes.HasPrefix(src, []byte("\xef\xbb\xbf")):
		f.encoding = unicode.UTF8BOM
	case bytes.HasPrefix(src, []byte("\xff\xfe")):
		f.encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(src, []byte("\xfe\xff")):
		f.encoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	text, err := f.encoding.NewDecoder().String(string(src))
	if err != nil {
		return nil, err
	}
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		f.newline = "\r\n"
	}
	start := 0
	for _, match := range separator.FindAllStringIndex(text, -1) {
		if match[0] > 0 {
			f.documents = append(f.documents, text[start:match[0]])
			start = match[0]
		}
	}
	f.documents = append(f.documents, text[start:])
	return f, nil
}

func (f *file) join() ([]byte, error) {
	return f.encoding.NewEncoder().Bytes([]byte(strings.Join(f.documents, "")))
}

// Redo makes all the changes between two versions of a file in one go. That keeps
// what single steps lose, such as the comments of a list item that was removed and
// added again. It returns the edited version if their documents do not pair up.
func Redo(original, edited []byte) []byte {
	before, _ := Documents(original)
	after, _ := Documents(edited)
	if len(before) != len(after) || len(after) == 0 {
		return edited
	}
	for i, want := range after {
		var err error
		if original, err = Update(original, i, want); err != nil {
			return edited
		}
	}
	return original
}
