package debian

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/ulikunitz/xz"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newKey() *openpgp.Entity {
	return must(openpgp.NewEntity("archive", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA}))
}

func tarGz(name, content string) []byte {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	writer := tar.NewWriter(compressor)
	check(writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o755}))
	must(writer.Write([]byte(content)))
	check(writer.Close())
	check(compressor.Close())
	return out.Bytes()
}

// testPackage has one file.
type testPackage struct{ name, version, depends, file, content string }

func (p testPackage) deb() []byte {
	archive := []byte("!<arch>\n")
	add := func(name string, content []byte) {
		archive = fmt.Appendf(archive, "%-16s%-12d%-6d%-6d%-8d%-10d`\n%s%s", name, 0, 0, 0, 644, len(content), content, "\n"[:len(content)%2])
	}
	add("debian-binary", []byte("2.0\n"))
	add("control.tar.gz", tarGz("./control", "Package: "+p.name+"\nVersion: "+p.version+"\nArchitecture: arm64\n"))
	add("data.tar.gz", tarGz("."+p.file, p.content))
	return archive
}

// mirror holds a mirror's files by their paths.
type mirror map[string][]byte

func (m mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if content, found := m[r.URL.Path]; found {
		_, _ = w.Write(content)
	} else {
		http.NotFound(w, r)
	}
}

func (m mirror) publish(suite string, signer *openpgp.Entity, packages ...testPackage) {
	var index, release bytes.Buffer
	compressor := must(xz.NewWriter(&index))
	for _, p := range packages {
		m["/"+suite+"/pool/"+p.name] = p.deb()
		fmt.Fprintf(compressor, "Package: %s\nVersion: %s\nDepends: %s\nFilename: pool/%[1]s\nSHA256: %[4]x\n\n", p.name, p.version, p.depends, sha256.Sum256(p.deb()))
	}
	check(compressor.Close())
	folder, sum := "/"+suite+"/dists/"+suite, fmt.Sprintf("%x", sha256.Sum256(index.Bytes()))
	m[folder+"/main/binary-arm64/by-hash/SHA256/"+sum] = index.Bytes()
	signed := must(clearsign.Encode(&release, signer.PrivateKey, nil))
	fmt.Fprintf(signed, "SHA256:\n %s %d main/binary-arm64/Packages.xz\n", sum, index.Len())
	check(signed.Close())
	m[folder+"/InRelease"] = release.Bytes()
}

// newArchive serves two suites. Its keyring also has the key of a stranger.
func newArchive(t *testing.T) (archive Archive, files mirror, stranger *openpgp.Entity) {
	key, stranger := newKey(), newKey()
	var keyring bytes.Buffer
	check(key.Serialize(&keyring))
	check(stranger.Serialize(&keyring))
	files = mirror{}
	files.publish("main", key,
		testPackage{"debian-archive-keyring", "1", "", "/usr/share/keyrings/all.pgp", keyring.String()},
		testPackage{"git", "1:2.9", "libz1 (>= 1) | libother1, perl, liberror-perl, libvirtual1", "/usr/bin/git", "git 2.9"},
		testPackage{"libz1", "1.9", "libc6", "/usr/lib/libz", "z 1.9"},
		testPackage{"libc6", "1", "libz1", "/usr/lib/libc", "c"},
		testPackage{"perl", "5", "", "/usr/bin/perl", "perl"},
	)
	files.publish("security", key,
		testPackage{"libz1", "1.10", "libc6", "/usr/lib/libz", "z 1.10"},
		testPackage{"git", "3.0", "", "/usr/bin/git", "an older epoch"},
	)
	server := httptest.NewServer(files)
	t.Cleanup(server.Close)
	fingerprint := fmt.Sprintf("%X", key.PrimaryKey.Fingerprint)
	return Archive{Mirror: server.URL, Cache: t.TempDir(), Suites: []Suite{{"main", "main", fingerprint}, {"security", "security", fingerprint}}}, files, stranger
}

func TestUnpacksTheNewestPackagesWithTheirLibraries(t *testing.T) {
	archive, _, _ := newArchive(t)
	tree := must(must(archive.Open(t.Context(), "arm64")).Unpack(t.Context(), "git"))
	var got []string
	for _, name := range tree.Paths() {
		got = append(got, name+": "+string(tree[name].Content))
	}
	if want := []string{"/usr/bin/git: git 2.9", "/usr/lib/libc: c", "/usr/lib/libz: z 1.10"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRefusesWhatDebianDidNotSign(t *testing.T) {
	for want, spoil := range map[string]func(mirror, *openpgp.Entity){
		"security is not signed by the key": func(m mirror, stranger *openpgp.Entity) { m.publish("security", stranger) },
		"main is not signed by the key": func(m mirror, _ *openpgp.Entity) {
			m["/main/dists/main/InRelease"] = bytes.Replace(m["/main/dists/main/InRelease"], []byte("SHA256:"), []byte("SHA255:"), 1)
		},
		"not a signed message":        func(m mirror, _ *openpgp.Entity) { m["/main/dists/main/InRelease"] = []byte("<html>") },
		"does not match its checksum": func(m mirror, _ *openpgp.Entity) { m["/main/pool/git"] = m["/main/pool/perl"] },
		"404":                         func(m mirror, _ *openpgp.Entity) { delete(m, "/main/pool/libc6") },
	} {
		t.Run(want, func(t *testing.T) {
			archive, files, stranger := newArchive(t)
			spoil(files, stranger)
			index, err := archive.Open(t.Context(), "arm64")
			if err == nil {
				_, err = index.Unpack(t.Context(), "git")
			}
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
