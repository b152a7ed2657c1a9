package render

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// networkVariables tell how to reach a chart repository.
var networkVariables = []string{
	"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
}

// pull downloads a chart, without credentials.
func (r *Renderer) pull(ctx context.Context, chart RemoteChart) (chartFiles, error) {
	folder, err := r.folder()
	if err != nil {
		return nil, err
	}
	args := []string{"pull", "--destination=" + folder, "--version=" + chart.Version}
	switch scheme, rest, found := strings.Cut(chart.Repository, "://"); {
	case scheme == "http" || scheme == "https":
		args = append(args, "--repo="+chart.Repository, "--", chart.Name)
	case scheme == "oci":
		args = append(args, "--", "oci://"+path.Join(rest, chart.Name))
	case !found && strings.Contains(scheme, "."): // Argo CD names a registry without a scheme.
		args = append(args, "--", "oci://"+path.Join(scheme, chart.Name))
	default:
		return nil, unsupported("the repository of the chart %s is not an HTTP or OCI address", chart.Name)
	}
	var env []string
	for _, name := range networkVariables {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	if _, err := r.runHelm(ctx, env, args...); err != nil {
		return nil, err
	}
	archives, err := os.ReadDir(folder)
	if err != nil || len(archives) == 0 {
		return nil, errors.Join(fmt.Errorf("helm pull fetched nothing for %s", chart.Name), err)
	}
	archive, err := os.ReadFile(filepath.Join(folder, archives[0].Name()))
	if err != nil {
		return nil, err
	}
	return unpack(archive)
}

// unpack reads a packaged chart.
func unpack(archive []byte) (chartFiles, error) {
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
			// Helm has already applied .helmignore, and does not again to a package.
			if _, name, _ := strings.Cut(header.Name, "/"); filepath.IsLocal(name) && name != ".helmignore" {
				files[path.Clean(name)], err = io.ReadAll(entries)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("unpacking a chart of at most %d MiB: %w", maxOutput>>20, err)
		}
	}
}
