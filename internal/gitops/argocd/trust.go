package argocd

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"slices"

	certutil "k8s.io/client-go/util/cert"
)

// trusting accepts a certificate that equals one in the file byte for byte, whatever
// its dates and names. Argo CD's self-signed one lasts a year, is never renewed, and
// has fixed names. The handshake still proves that the server has its key.
func trusting(caFile, serverName, host string) (*tls.Config, error) {
	config := &tls.Config{ServerName: serverName, MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	content, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("reading the CA of Argo CD: %w", err)
	}
	pinned, err := certutil.ParseCertsPEM(content)
	if err != nil {
		return nil, fmt.Errorf("reading the CA of Argo CD: %s holds no PEM certificate", caFile)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, certificate := range pinned {
		roots.AddCert(certificate)
	}
	config.InsecureSkipVerify = true // VerifyConnection takes its place.
	config.VerifyConnection = func(state tls.ConnectionState) error {
		leaf := state.PeerCertificates[0]
		if slices.ContainsFunc(pinned, func(known *x509.Certificate) bool { return bytes.Equal(known.Raw, leaf.Raw) }) {
			return nil
		}
		options := x509.VerifyOptions{Roots: roots, DNSName: cmp.Or(serverName, host), Intermediates: x509.NewCertPool()}
		for _, intermediate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(intermediate)
		}
		if _, err := leaf.Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
	return config, nil
}
