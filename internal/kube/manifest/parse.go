package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/internal/text"
)

// chunk is the text between two document markers, from its first content on.
type chunk struct {
	text []byte
	line int
}

func (r *reader) parse(f file, text []byte) error {
	if r.bytes += len(text); r.bytes > MaxBytes {
		return fmt.Errorf("%s: the input as a whole is larger than the limit of %d MiB", f.name, MaxBytes>>20)
	}
	for _, c := range split(text) {
		isJSON, err := r.parseJSON(f, c)
		if !isJSON {
			err = r.parseYAML(f, c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// split cuts at "---" and "...", and drops what holds only comments.
func split(text []byte) []chunk {
	var chunks []chunk
	start, startLine, offset, number := -1, 0, 0, 0
	for line := range bytes.Lines(text) {
		number++
		from := offset
		offset += len(line)
		if isMarker(line) {
			if start >= 0 {
				chunks = append(chunks, chunk{text[start:from], startLine})
			}
			start, from, line = -1, from+3, line[3:]
		}
		if content := bytes.TrimSpace(line); start < 0 && len(content) > 0 && content[0] != '#' && !isDirective(line) {
			start, startLine = from, number
		}
	}
	if start >= 0 {
		chunks = append(chunks, chunk{text[start:], startLine})
	}
	return chunks
}

func isMarker(line []byte) bool {
	return (bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))) &&
		(len(line) == 3 || strings.IndexByte(" \t\n#", line[3]) >= 0)
}

func isDirective(line []byte) bool {
	return bytes.HasPrefix(line, []byte("%YAML")) || bytes.HasPrefix(line, []byte("%TAG"))
}

func (c chunk) lineAt(offset int) int {
	return c.line + bytes.Count(c.text[:min(offset, len(c.text))], []byte("\n"))
}

var jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

// parseJSON reads one or more JSON values. It leaves to YAML what only looks
// like JSON, such as flow style or JSON with comments.
func (r *reader) parseJSON(f file, c chunk) (isJSON bool, err error) {
	if !jsonStart.Match(c.text) {
		return false, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(c.text))
	var values []json.RawMessage
	var lines []int
	for line, counted := c.line, 0; ; {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			if _, yamlErr := parseNode(c.text); yamlErr == nil {
				return false, nil
			}
			return true, jsonError(f, c, int(decoder.InputOffset()), err)
		}
		start := int(decoder.InputOffset()) - len(raw)
		line, counted = line+bytes.Count(c.text[counted:start], []byte("\n")), start
		values, lines = append(values, raw), append(lines, line)
	}
	for i, raw := range values {
		if err := r.addJSON(f, lines[i], raw); err != nil {
			return true, err
		}
	}
	return true, nil
}

// jsonError places a fault in the value that begins at start.
func jsonError(f file, c chunk, start int, err error) error {
	offset := len(bytes.TrimRight(c.text, " \t\n"))
	if syntax := new(json.SyntaxError); errors.As(json.Unmarshal(c.text[start:offset], new(json.RawMessage)), &syntax) {
		offset, err = start+int(syntax.Offset)-1, syntax
	}
	return fmt.Errorf("%s:%d: invalid JSON: %w", f.name, c.lineAt(max(offset, 0)), err)
}

func (r *reader) addJSON(f file, line int, raw []byte) error {
	var value any
	if err := kjson.Unmarshal(raw, &value); err != nil {
		return fmt.Errorf("%s:%d: %w", f.name, line, err)
	}
	return r.add(f, line, "", value)
}

var anchor = regexp.MustCompile(`^&[\w-]`)

func hasAnchor(text []byte) bool {
	for at := bytes.IndexByte(text, '&'); at >= 0; at = bytes.IndexByte(text, '&') {
		if anchor.Match(text[at:min(at+2, len(text))]) {
			return true
		}
		text = text[at+1:]
	}
	return false
}

// parseYAML converts with kubectl's own library, so that YAML 1.1 values such
// as "on" and 0644 mean what they will mean to the cluster.
func (r *reader) parseYAML(f file, c chunk) error {
	if at := secondKind(c.text); at >= 0 {
		return fmt.Errorf("%s:%d: a second kind in one document: is a --- line missing above it?", f.name, c.lineAt(at))
	}
	// That library stops in silence where an indented or bracketed document
	// ends, and does not bound the bytes that aliases stand for.
	if strings.IndexByte(" \t{[", c.text[0]) >= 0 || hasAnchor(c.text) {
		node, err := parseNode(c.text)
		if err != nil {
			return yamlError(f, c, err)
		}
		if r.aliasBytes += text.AliasBytes(node, MaxAliasBytes); r.aliasBytes > MaxAliasBytes {
			return fmt.Errorf("%s:%d: YAML aliases expand past the limit of %d MiB", f.name, c.line, MaxAliasBytes>>20)
		}
	}
	raw, err := yaml.YAMLToJSON(c.text)
	if err != nil {
		return yamlError(f, c, err)
	}
	return r.addJSON(f, c.line, raw)
}

// secondKind finds two objects run together, of which the last would win.
func secondKind(text []byte) int {
	key := []byte("\nkind:")
	last := bytes.LastIndex(text, key)
	if last >= 0 && (bytes.HasPrefix(text, key[1:]) || bytes.Index(text, key) < last) {
		return last + 1
	}
	return -1
}

func parseNode(text []byte) (*yamlv3.Node, error) {
	decoder := yamlv3.NewDecoder(bytes.NewReader(text))
	var node yamlv3.Node
	if err := decoder.Decode(&node); err != nil {
		return nil, err
	}
	if err := decoder.Decode(new(yamlv3.Node)); !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, errors.New("(text follows the end of the document)"))
	}
	return &node, nil
}
