package cluster

import (
	"bytes"
	"errors"
	"io"
)

// itemDepth is the nesting of a list's items: {"items": [{...}]}.
const itemDepth = 3

// splitItems streams a list, hands each item to visit, and returns the rest of
// the list with null in their places. It only counts brackets: encoding/json
// would scan every byte twice more, which costs as much as serving the list.
func splitItems(r io.Reader, visit func([]byte)) (envelope []byte, err error) {
	s := splitter{visit: visit}
	buffer := make([]byte, 64<<10)
	for {
		n, err := r.Read(buffer)
		s.write(buffer[:n])
		switch {
		case errors.Is(err, io.EOF) && len(s.open) == 0:
			return s.envelope, nil
		case errors.Is(err, io.EOF):
			return nil, io.ErrUnexpectedEOF
		case err != nil:
			return nil, err
		}
	}
}

type splitter struct {
	visit             func([]byte)
	envelope, item    []byte
	open              []byte // the brackets that are open
	inItem            bool
	inString, escaped bool
}

func (s *splitter) write(data []byte) {
	from := 0
	for i, b := range data {
		switch {
		case s.escaped:
			s.escaped = false
		case s.inString:
			s.inString, s.escaped = b != '"', b == '\\'
		case b == '"':
			s.inString = true
		case b == '{' || b == '[':
			if s.open = append(s.open, b); len(s.open) == itemDepth && string(s.open) == "{[{" {
				s.envelope = append(append(s.envelope, data[from:i]...), "null"...)
				from, s.inItem = i, true
			}
		case (b == '}' || b == ']') && len(s.open) > 0:
			if s.inItem && len(s.open) == itemDepth {
				s.visit(bytes.Join([][]byte{s.item, data[from : i+1]}, nil))
				from, s.inItem, s.item = i+1, false, s.item[:0]
			}
			s.open = s.open[:len(s.open)-1]
		}
	}
	if s.inItem {
		s.item = append(s.item, data[from:]...)
	} else {
		s.envelope = append(s.envelope, data[from:]...)
	}
}
