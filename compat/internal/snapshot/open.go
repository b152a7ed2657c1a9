package snapshot

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/glassgate/glassgate/internal/kube/cluster"
)

// File is an open snapshot. It keeps only an index in memory, and is safe for concurrent use.
type File struct {
	API   cluster.API
	Taken time.Time

	file      *os.File
	resources map[string]*contents
}

// contents is where the objects of one resource are, and how reading them ended.
type contents struct {
	spans []span
	end   part
}

type span struct {
	offset, size int64
	first, last  string
}

// Open reads the whole file once, so that a damaged one gives no verdict.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the snapshot: %w", err)
	}
	f := &File{file: file, resources: map[string]*contents{}}
	if err := f.index(); err != nil {
		f.Close()
		return nil, fmt.Errorf("the snapshot %s %w", path, err)
	}
	return f, nil
}

// Close ends the use of the file.
func (f *File) Close() { _ = f.file.Close() }

// index returns errors that go on from "the snapshot FILE".
func (f *File) index() error {
	info, err := f.file.Stat()
	switch {
	case err != nil:
		return fmt.Errorf("cannot be read: %w", err)
	case !info.Mode().IsRegular():
		return errors.New("is not a regular file: save it to one first")
	case info.Size() == 0:
		return errors.New("is empty")
	}
	// gzip reads no further than a member's end from a bufio.Reader.
	in := bufio.NewReaderSize(f.file, 64<<10)
	var members memberReader
	for count, offset := 0, int64(0); ; count++ {
		p, _, err := members.next(in)
		if err != nil {
			return explain(err, offset)
		}
		read, _ := f.file.Seek(0, io.SeekCurrent) // It is a regular file.
		end := read - int64(in.Buffered())
		switch {
		case count == 0:
			if err := f.readHeader(p); err != nil {
				return err
			}
		case p.Parts == 0:
			f.add(p, span{offset: offset, size: end - offset, first: p.First, last: p.Last})
		case p.Parts != count:
			return fmt.Errorf("is damaged: it has %d of its %d parts", count, p.Parts)
		case end < info.Size():
			return fmt.Errorf("is damaged: more follows its end, at byte %d", end)
		default:
			return nil
		}
		offset = end
	}
}

func explain(err error, offset int64) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("is truncated: it ends before its last part. Take or copy it again")
	case offset == 0 && !errors.Is(err, gzip.ErrChecksum):
		return fmt.Errorf("is damaged, or is not a file that `glassgate-compat snapshot` wrote: %w", err)
	}
	return fmt.Errorf("is damaged in the part at byte %d: %w", offset, err)
}

func (f *File) readHeader(p part) (err error) {
	switch {
	case !strings.HasPrefix(p.Format, formatPrefix):
		return errors.New("is not a file that `glassgate-compat snapshot` wrote")
	case p.Format != format:
		return fmt.Errorf("has the format %s, and this glassgate reads %s: upgrade it", p.Format, format)
	}
	f.API, f.Taken = cluster.API{Resources: p.Resources, Failures: p.Failures}, p.Taken
	if f.API.Version, err = version.ParseGeneric(p.Release); err != nil {
		return fmt.Errorf("is damaged: %w", err)
	}
	return nil
}

func (f *File) add(p part, at span) {
	if f.resources[p.Resource] == nil {
		f.resources[p.Resource] = &contents{}
	}
	if c := f.resources[p.Resource]; p.First == "" {
		c.end = p
	} else {
		c.spans = append(c.spans, at)
	}
}

// memberReader unpacks one gzip member after another, into the same memory.
type memberReader struct {
	zip    gzip.Reader
	buffer bytes.Buffer
}

// next returns a part and its objects, which are valid until it is called again.
func (m *memberReader) next(in io.Reader) (p part, objects []byte, err error) {
	if err := m.zip.Reset(in); err != nil {
		return p, nil, err
	}
	m.zip.Multistream(false)
	m.buffer.Reset()
	if _, err := m.buffer.ReadFrom(io.LimitReader(&m.zip, maxPartBytes+1)); err != nil {
		return p, nil, err
	} else if m.buffer.Len() > maxPartBytes {
		return p, nil, fmt.Errorf("a part unpacks to more than %d MiB", maxPartBytes>>20)
	}
	header, objects, _ := bytes.Cut(m.buffer.Bytes(), []byte("\n"))
	if json.Unmarshal(header, &p) != nil {
		return p, nil, errors.New("a part does not begin with a line of JSON")
	}
	return p, objects, nil
}
