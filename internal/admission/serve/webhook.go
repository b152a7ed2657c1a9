package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// limit is the size of the largest review. Escapes can make each of a
	// review's two objects six times its stored size.
	limit = 32 << 20

	largeBody = 1 << 20
)

var (
	errTooLarge = errors.New("the review is larger than 32 MiB")

	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	// Few large bodies are in memory at once. Small ones never wait for them.
	largeReads = make(chan struct{}, 4)
)

// Webhook answers admission reviews. It stands in for controller-runtime's
// handler, which stops reading at 7 MiB.
type Webhook[Request any] struct {
	// Decode reads a review. It must keep no part of the body, which is reused.
	Decode func(body []byte) (*Request, error)
	// Answer decides a request. The response must have the request's UID.
	Answer func(context.Context, *Request) admissionv1.AdmissionResponse
	// Refused is told of each call that held no usable review.
	Refused func(error)
}

func (h Webhook[Request]) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, err := h.read(w, r)
	if err != nil {
		h.Refused(err)
		code := http.StatusBadRequest
		if errors.Is(err, errTooLarge) {
			code = http.StatusRequestEntityTooLarge
		}
		http.Error(w, err.Error(), code)
		return
	}
	response := h.Answer(r.Context(), request)
	w.Header().Set("Content-Type", "application/json")
	// A caller that has gone is the only cause of an error.
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Response: &response,
	})
}

func (h Webhook[Request]) read(w http.ResponseWriter, r *http.Request) (*Request, error) {
	var body *bytes.Buffer
	switch {
	case r.ContentLength > limit:
		return nil, errTooLarge
	case r.ContentLength > largeBody || r.ContentLength < 0:
		select {
		case largeReads <- struct{}{}:
			defer func() { <-largeReads }()
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
		body = new(bytes.Buffer)
	default:
		body = buffers.Get().(*bytes.Buffer)
		defer buffers.Put(body)
		body.Reset()
	}
	body.Grow(int(r.ContentLength) + bytes.MinRead + 1)
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, limit)); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return nil, errTooLarge
		}
		return nil, err
	}
	if err := checkDepth(body.Bytes()); err != nil {
		return nil, err
	}
	return h.Decode(body.Bytes())
}
