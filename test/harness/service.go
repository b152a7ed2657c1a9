package harness

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
)

// service plays a Kubernetes Service: it hands each new connection to the next
// endpoint, and leaves open connections alone when an endpoint goes.
type service struct {
	address string

	mu          sync.Mutex
	endpoints   []string
	next        int
	connections map[net.Conn]bool
}

func (e *Env) startService() (*service, error) {
	s := &service{address: e.FreeAddress(), connections: map[net.Conn]bool{}}
	listener, err := new(net.ListenConfig).Listen(e.life, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	e.onStop(func() { _ = listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go s.forward(e.life, connection)
		}
	}()
	return s, nil
}

func (s *service) forward(ctx context.Context, from net.Conn) {
	defer s.close(from)
	endpoint := s.assign(from)
	if endpoint == "" {
		return
	}
	to, err := new(net.Dialer).DialContext(ctx, "tcp", endpoint)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}()
	_, _ = io.Copy(from, to)
}

func (s *service) assign(connection net.Conn) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.endpoints) == 0 {
		return ""
	}
	s.connections[connection] = true
	s.next++
	return s.endpoints[s.next%len(s.endpoints)]
}

func (s *service) close(connection net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.connections, connection)
	_ = connection.Close()
}

func (s *service) setEndpoint(address string, ready bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endpoints = slices.DeleteFunc(s.endpoints, func(endpoint string) bool { return endpoint == address })
	if ready {
		s.endpoints = append(s.endpoints, address)
	}
}

// routeTo replaces the endpoints, and cuts the open connections so that it takes effect at once.
func (s *service) routeTo(addresses []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endpoints = addresses
	for connection := range s.connections {
		_ = connection.Close()
	}
}
