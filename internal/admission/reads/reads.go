// Package reads lets the calls of an admission server share their reads of the API server.
package reads

import (
	"context"
	"sync"
	"time"
)

// Shared lets concurrent callers share a read. Unlike with singleflight, nobody
// joins one that is under way, which could miss what was written just before
// they came: they share the next.
type Shared[T any] struct {
	read    func(ctx context.Context, key string) (T, error)
	timeout time.Duration

	mu sync.Mutex
	// next has an entry while a key is being read. It is nil until someone waits.
	next map[string]*sharedRead[T]
}

type sharedRead[T any] struct {
	done  chan struct{}
	value T
	err   error
}

// NewShared limits each read to a time. A read goes on when its callers give up.
func NewShared[T any](timeout time.Duration, read func(ctx context.Context, key string) (T, error)) *Shared[T] {
	return &Shared[T]{read: read, timeout: timeout, next: map[string]*sharedRead[T]{}}
}

// Get returns the result of a read that started after the call. Callers must not change it.
func (s *Shared[T]) Get(ctx context.Context, key string) (value T, err error) {
	s.mu.Lock()
	read, running := s.next[key]
	if read == nil {
		read = &sharedRead[T]{done: make(chan struct{})}
		s.next[key] = read
	}
	s.mu.Unlock()
	if !running {
		go s.run(context.WithoutCancel(ctx), key)
	}
	select {
	case <-read.done:
		return read.value, read.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

func (s *Shared[T]) run(ctx context.Context, key string) {
	for read := s.take(key); read != nil; read = s.take(key) {
		ctx, cancel := context.WithTimeout(ctx, s.timeout)
		read.value, read.err = s.read(ctx, key)
		cancel()
		close(read.done)
	}
}

func (s *Shared[T]) take(key string) *sharedRead[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	read := s.next[key]
	if read == nil {
		delete(s.next, key)
	} else {
		s.next[key] = nil
	}
	return read
}
