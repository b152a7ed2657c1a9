package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// CA is a throwaway certificate authority. Its methods panic only if the system has no randomness.
type CA struct {
	// PEM is its certificate.
	PEM []byte

	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// KeyPair is a certificate and its key, as PEM.
type KeyPair struct{ Cert, Key []byte }

// NewCA makes a CA.
func NewCA() *CA {
	ca := &CA{key: newKey(), certificate: &x509.Certificate{
		Subject:               pkix.Name{CommonName: "glassgate harness"},
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}}
	ca.PEM = ca.sign(ca.certificate, ca.key).Cert
	return ca
}

// Serving issues a certificate for a server on loopback.
func (ca *CA) Serving(dnsNames ...string) KeyPair {
	return ca.sign(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "localhost"},
		DNSNames:    append([]string{"localhost"}, dnsNames...),
		IPAddresses: []net.IP{net.ParseIP(loopback)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, newKey())
}

// Client issues a certificate for a user.
func (ca *CA) Client(user string, groups ...string) KeyPair {
	return ca.sign(&x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: groups},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, newKey())
}

func (ca *CA) sign(template *x509.Certificate, key *ecdsa.PrivateKey) KeyPair {
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().AddDate(0, 3, 0)
	certificate := certain(x509.CreateCertificate(rand.Reader, template, ca.certificate, key.Public(), ca.key))
	return KeyPair{
		Cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		Key:  pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: certain(x509.MarshalECPrivateKey(key))}),
	}
}

func newKey() *ecdsa.PrivateKey { return certain(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

// certain is for calls whose input is the harness's own, so that an error is a bug in it.
func certain[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
