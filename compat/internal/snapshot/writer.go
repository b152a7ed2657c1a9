package snapshot

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
)

// writer packs objects into parts. After an error it does nothing.
type writer struct {
	out   io.Writer
	zip   *gzip.Writer
	parts int
	err   error

	pending part
	objects bytes.Buffer
}

func newWriter(out io.Writer) *writer {
	zip, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // The level is valid.
	return &writer{out: out, zip: zip}
}

func (w *writer) add(resource, key string, object []byte) {
	if w.objects.Len() == 0 {
		w.pending = part{Resource: resource, First: key, Last: key}
	}
	w.pending.First, w.pending.Last = min(w.pending.First, key), max(w.pending.Last, key)
	// In JSON, a line break can only be space.
	w.objects.Write(bytes.ReplaceAll(object, []byte("\n"), []byte(" ")))
	w.objects.WriteByte('\n')
	if w.objects.Len() >= partBytes {
		w.flush()
	}
}

// end writes a part that has no objects, after those that are pending.
func (w *writer) end(p part) {
	w.flush()
	w.write(p)
}

func (w *writer) flush() {
	if w.objects.Len() > 0 {
		w.write(w.pending)
	}
}

func (w *writer) write(p part) {
	defer w.objects.Reset()
	if w.err != nil {
		return
	}
	w.parts++
	w.zip.Reset(w.out)
	// A gzip.Writer keeps its first error for Close.
	_ = json.NewEncoder(w.zip).Encode(p)
	_, _ = w.zip.Write(w.objects.Bytes())
	w.err = w.zip.Close()
}
