package render

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// networkVariables tell how to reach a chart repository.
var networkVariables = []string{
	"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
}

// ChartLogin is how to get into a chart repository or a registry. The zero value is for a public one.
type ChartLogin struct {
	Username, Password string
	// CA is a PEM bundle to trust in place of the system's.
	CA []byte
	// PlainHTTP is for a registry without TLS.
	PlainHTTP bool
}

// URL is the repository's address with a scheme. Argo CD names a registry without one.
func (c RemoteChart) URL() string {
	if !strings.Contains(c.Repository, "://") && strings.Contains(c.Repository, ".") {
		return "oci://" + c.Repository
	}
	return c.Repository
}

// pull downloads a chart.
func (r *Renderer) pull(ctx context.Context, chart RemoteChart) (chartFiles, error) {
	var login ChartLogin
	var err error
	if r.ChartAccess != nil {
		if login, err = r.ChartAccess(chart); err != nil {
			return nil, err
		}
	}
	settings, err := r.folder()
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(settings) }()
	folder, err := r.folder()
	if err != nil {
		return nil, err
	}
	commands, err := login.commands(chart, settings, folder)
	if err != nil {
		return nil, err
	}
	env := []string{"HELM_CONFIG_HOME=" + settings, "HELM_CACHE_HOME=" + settings}
	for _, name := range networkVariables {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	for _, args := range commands {
		if _, err := r.runHelm(ctx, env, args...); err != nil {
			return nil, fmt.Errorf("fetching the chart %s%s: %w", chart.Name, r.loginHint(login), err)
		}
	}
	archives, err := os.ReadDir(folder)
	if err != nil || len(archives) == 0 {
		return nil, errors.Join(fmt.Errorf("helm pull fetched nothing for %s", chart.Name), err)
	}
	archive, err := os.ReadFile(filepath.Join(folder, archives[0].Name()))
	if err != nil {
		return nil, err
	}
	return unpack(archive, true)
}

func (r *Renderer) loginHint(login ChartLogin) string {
	if r.ChartAccess == nil || login.Password != "" {
		return ""
	}
	return ", for which writeBack.chartRepositories has no credentials"
}

// commands returns the arguments of each run of helm that it takes to put a chart
// into a folder. The password goes into Helm's settings, where no other process sees it.
func (l ChartLogin) commands(chart RemoteChart, settings, destination string) ([][]string, error) {
	files := chartFiles{"ca.crt": l.CA}
	ca := ""
	if len(l.CA) > 0 {
		ca = filepath.Join(settings, "ca.crt")
	}
	pull := []string{"pull", "--destination=" + destination, "--ca-file=" + ca}
	switch scheme, rest, _ := strings.Cut(chart.URL(), "://"); scheme {
	case "http", "https":
		entry := map[string]any{"name": "source", "url": chart.Repository, "username": l.Username, "password": l.Password, "caFile": ca}
		files["repositories.yaml"] = field.Encode(map[string]any{"repositories": []any{entry}}).Raw
		return [][]string{{"repo", "update"}, append(pull, "--version="+chart.Version, "--", "source/"+chart.Name)}, files.write(settings)
	case "oci":
		if host, _, _ := strings.Cut(rest, "/"); l.Password != "" {
			auth := base64.StdEncoding.EncodeToString([]byte(l.Username + ":" + l.Password))
			files["registry/config.json"] = field.Encode(tree.Path{"auths", host, "auth"}.With(nil, auth)).Raw
		}
		address, version := "oci://"+path.Join(rest, chart.Name), chart.Version
		if strings.HasPrefix(version, "sha256:") {
			address, version = address+"@"+version, ""
		}
		return [][]string{append(pull, fmt.Sprint("--plain-http=", l.PlainHTTP), "--version="+version, "--", address)}, files.write(settings)
	}
	return nil, unsupported("the repository of the chart %s is not an HTTP or OCI address", chart.Name)
}

// Unpack writes the files of a zipped archive to a folder that lasts until Close. A packaged chart has its files in one folder.
func (r *Renderer) Unpack(archive []byte, isChart bool) (folder string, err error) {
	files, err := unpack(archive, isChart)
	if err != nil {
		return "", err
	}
	if folder, err = r.folder(); err != nil {
		return "", err
	}
	return folder, files.write(folder)
}

func unpack(archive []byte, isChart bool) (chartFiles, error) {
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("unpacking a chart: %w", err)
	}
	files, entries := chartFiles{}, tar.NewReader(io.LimitReader(plain, maxOutput))
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err == nil && header.Typeflag == tar.TypeReg {
			name := header.Name
			if isChart {
				_, name, _ = strings.Cut(name, "/")
			}
			// Helm has already applied .helmignore, and does not again to a package.
			if filepath.IsLocal(name) && name != ".helmignore" {
				files[path.Clean(name)], err = io.ReadAll(entries)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("unpacking a chart of at most %d MiB: %w", maxOutput>>20, err)
		}
	}
}
