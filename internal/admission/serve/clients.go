package serve

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
)

// tlsConfig is made for each connection, so that a new CA needs no restart.
func (s *Server) tlsConfig(*tls.ClientHelloInfo) (*tls.Config, error) {
	config := &tls.Config{GetCertificate: s.certificate.GetCertificate, MinVersion: tls.VersionTLS12}
	if s.options.ClientCAFile == "" {
		if s.options.ClientName != "" {
			return nil, errors.New("--client-name needs --client-ca-file")
		}
		return config, nil
	}
	authorities, err := os.ReadFile(s.options.ClientCAFile)
	if err != nil {
		return nil, fmt.Errorf("reading the clients' CA: %w", err)
	}
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	if !config.ClientCAs.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("reading the clients' CA: %s has no certificate as PEM", s.options.ClientCAFile)
	}
	config.VerifyConnection = s.checkClientName
	return config, nil
}

// checkClientName matters where the CA is the cluster's own, which also signs for nodes and people.
func (s *Server) checkClientName(connection tls.ConnectionState) error {
	wanted, certificate := s.options.ClientName, connection.PeerCertificates[0]
	if wanted == "" || certificate.Subject.CommonName == wanted || slices.Contains(certificate.DNSNames, wanted) {
		return nil
	}
	return fmt.Errorf("the client's certificate is for %q, and not for %q", certificate.Subject.CommonName, wanted)
}
