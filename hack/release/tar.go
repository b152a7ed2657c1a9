package main

import (
	"archive/tar"
	"bytes"
	"path"
	"strings"
	"time"

	"github.com/glassgate/glassgate/hack/internal/debian"
)

// pack writes files as a tar archive whose bytes depend on the files alone.
// Root owns all of it, and only the shared folders can be written to.
func pack(files debian.Tree, shared ...string) ([]byte, error) {
	var headers []*tar.Header
	for _, folder := range shared {
		headers = append(headers, &tar.Header{Typeflag: tar.TypeDir, Name: folder + "/", Mode: 0o1777})
	}
	made := map[string]bool{"/": true}
	var makeFolder func(string)
	makeFolder = func(folder string) {
		if !made[folder] {
			made[folder] = true
			makeFolder(path.Dir(folder))
			headers = append(headers, &tar.Header{Typeflag: tar.TypeDir, Name: folder + "/", Mode: 0o755})
		}
	}
	for _, name := range files.Paths() {
		makeFolder(path.Dir(name))
		headers = append(headers, headerOf(name, files[name]))
	}

	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, header := range headers {
		content := files[header.Name].Content
		header.Name, header.ModTime = strings.TrimPrefix(header.Name, "/"), time.Unix(0, 0)
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(content); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

func headerOf(name string, file debian.File) *tar.Header {
	if file.Link != "" {
		return &tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: file.Link, Mode: 0o777}
	}
	header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Size: int64(len(file.Content)), Mode: 0o644}
	if file.Executable {
		header.Mode = 0o755
	}
	return header
}
