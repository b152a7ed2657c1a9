package harness

import (
	"math/rand/v2"
	"net"
	"strconv"
)

const loopback = "127.0.0.1"

// FreeAddress returns a loopback host:port that stays this environment's until
// it stops. The port is below the range that the kernel hands to clients, and
// holding its UDP twin keeps other harnesses from picking it.
func (e *Env) FreeAddress() string {
	for range 1000 {
		address := net.JoinHostPort(loopback, strconv.Itoa(12000+rand.IntN(18000)))
		claim, err := new(net.ListenConfig).ListenPacket(e.life, "udp", address)
		if err != nil {
			continue
		}
		probe, err := new(net.ListenConfig).Listen(e.life, "tcp", address)
		if err != nil {
			_ = claim.Close()
			continue
		}
		_ = probe.Close()
		e.onStop(func() { _ = claim.Close() })
		return address
	}
	panic("no port can be bound on " + loopback)
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}
