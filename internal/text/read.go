package text

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// ReadFile is Read on a named file.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge(path, limit)
	}
	return Read(path, f, limit)
}

// Read returns all of r as UTF-8 with LF line endings. It refuses more than
// limit bytes. Errors begin with name.
func Read(name string, r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if int64(len(data)) > limit {
		return nil, tooLarge(name, limit)
	}
	if order, ok := utf16Order(data); ok {
		if len(data)%2 != 0 {
			return nil, fmt.Errorf("%s: the UTF-16 text is cut short", name)
		}
		if data, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err != nil {
			return nil, fmt.Errorf("%s: reading UTF-16: %w", name, err)
		}
	}
	data = replace(replace(data, "\r\n", "\n"), "\r", "\n")
	// Joining files with cat leaves their marks at the start of inner lines.
	data = replace(bytes.TrimPrefix(data, []byte("\ufeff")), "\n\ufeff", "\n")
	if at := firstNonText(data); at >= 0 {
		line := 1 + bytes.Count(data[:at], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: byte 0x%02x is not UTF-8 or UTF-16 text: save the file as UTF-8", name, line, data[at])
	}
	return data, nil
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s: larger than the limit of %d MiB", name, limit>>20)
}

// utf16Order recognises UTF-16 by its mark, or by a first character in ASCII.
func utf16Order(b []byte) (unicode.Endianness, bool) {
	switch {
	case len(b) < 2:
		return unicode.BigEndian, false
	case b[0] == 0xff && b[1] == 0xfe, b[0] != 0 && b[1] == 0:
		return unicode.LittleEndian, true
	default:
		return unicode.BigEndian, b[0] == 0xfe && b[1] == 0xff || b[0] == 0 && b[1] != 0
	}
}

// replace avoids the copy that bytes.ReplaceAll makes when nothing matches.
func replace(data []byte, from, to string) []byte {
	if !bytes.Contains(data, []byte(from)) {
		return data
	}
	return bytes.ReplaceAll(data, []byte(from), []byte(to))
}

func firstNonText(data []byte) int {
	if utf8.Valid(data) {
		return bytes.IndexByte(data, 0)
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}
