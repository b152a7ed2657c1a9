package argocd

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// issue makes a certificate for argocd-server. With no parent it signs itself.
func issue(t *testing.T, parent *tls.Certificate, end time.Time) *tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{"argocd-server"}, NotBefore: end.AddDate(-1, 0, 0), NotAfter: end,
		IsCA: parent == nil, BasicConstraintsValid: true,
	}
	if parent == nil {
		parent = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	raw, err := x509.CreateCertificate(rand.Reader, template, parent.Leaf, key.Public(), parent.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	leaf, _ := x509.ParseCertificate(raw)
	return &tls.Certificate{Certificate: [][]byte{raw}, PrivateKey: key, Leaf: leaf}
}

func TestWhichCertificatesAreTrusted(t *testing.T) {
	past, future := time.Now().AddDate(0, -1, 0), time.Now().AddDate(0, 1, 0)
	expired, ca := issue(t, nil, past), issue(t, nil, future)
	for name, c := range map[string]struct {
		shown, pinned *tls.Certificate
		serverName    string
		trusted       bool
	}{
		"the pinned one, expired and of another name": {expired, expired, "", true},
		"another like it":               {issue(t, nil, future), expired, "argocd-server", false},
		"the CA's, with its name given": {issue(t, ca, future), ca, "argocd-server", true},
		"the CA's, of another name":     {issue(t, ca, future), ca, "", false},
		"the CA's, expired":             {issue(t, ca, past), ca, "argocd-server", false},
	} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
		server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{*c.shown}}, log.New(io.Discard, "", 0)
		server.StartTLS()
		file := filepath.Join(t.TempDir(), "ca.crt")
		if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.pinned.Leaf.Raw}), 0o600); err != nil {
			t.Fatal(err)
		}
		client, err := New(Config{URL: server.URL, Token: "t", CAFile: file, ServerName: c.serverName})
		if err == nil {
			_, err = client.getPatiently(t.Context(), v1alpha1.ApplicationReference{Name: "shop"})
		}
		if server.Close(); (err == nil) != c.trusted {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAPassingRefusalIsTriedAgain(t *testing.T) {
	for _, code := range []int{http.StatusForbidden, http.StatusInternalServerError} {
		calls := 0
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if calls++; calls == 1 {
				w.WriteHeader(code)
			}
			fmt.Fprint(w, "{}")
		}))
		client, _ := New(Config{URL: server.URL, Token: "t"})
		_, err := client.getPatiently(t.Context(), v1alpha1.ApplicationReference{Name: "shop"})
		if server.Close(); err != nil {
			t.Errorf("%d: %v", code, err)
		}
	}
}
