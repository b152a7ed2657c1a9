// Package debian takes files from Debian's packages, for any architecture, with
// no apt, no root and no container engine. Each download is checked against an
// index that one of Debian's archive keys has signed.
package debian

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"pault.ag/go/debian/control"
	"pault.ag/go/debian/deb"
	"pault.ag/go/debian/version"
)

// Archive is a release of Debian on a mirror.
type Archive struct {
	// Mirror is the address above the suites' folders.
	Mirror string
	Suites []Suite
	// Cache is a folder that keeps downloads, under their checksums.
	Cache string
}

// Suite is one index of packages.
type Suite struct {
	Folder, Name string
	// Signer is the fingerprint of the key that must have signed it.
	Signer string
}

// Stable is Debian 13 with its security updates. DEBIAN_MIRROR picks another mirror.
func Stable(cache string) Archive {
	return Archive{
		Mirror: strings.TrimSuffix(cmp.Or(os.Getenv("DEBIAN_MIRROR"), "https://deb.debian.org"), "/"),
		Cache:  cache,
		Suites: []Suite{
			{Folder: "debian", Name: "trixie", Signer: "04B54C3CDCA79751B16BC6B5225629DF75B188BD"},
			{Folder: "debian-security", Name: "trixie-security", Signer: "5E04A1E3223A19A20706E20F9904613D4CCE68C6"},
		},
	}
}

// Index has the newest version of every package for one architecture.
type Index struct {
	archive  Archive
	packages map[string]*Package
}

// Package is one entry of an index.
type Package struct {
	folder string
	fields map[string]string
}

// Name is the package's name.
func (p *Package) Name() string { return p.fields["Package"] }

// Status is the entry that dpkg would keep, which vulnerability scanners read.
func (p *Package) Status() []byte {
	status := []byte("Package: " + p.Name() + "\nStatus: install ok installed\n")
	for _, key := range []string{"Source", "Version", "Architecture"} {
		if value := p.fields[key]; value != "" {
			status = fmt.Appendf(status, "%s: %s\n", key, value)
		}
	}
	return status
}

// Open reads the indexes for an architecture, and checks their signatures.
func (a Archive) Open(ctx context.Context, architecture string) (*Index, error) {
	index := &Index{archive: a, packages: map[string]*Package{}}
	releases := make([]*clearsign.Block, len(a.Suites))
	for i, suite := range a.Suites {
		var err error
		if releases[i], err = index.add(ctx, suite, architecture); err != nil {
			return nil, fmt.Errorf("reading Debian's index %s for %s: %w", suite.Name, architecture, err)
		}
	}
	// The keys come from the index that they vouch for. What is trusted is their fingerprints.
	keyrings, err := index.Unpack(ctx, "debian-archive-keyring")
	if err != nil {
		return nil, err
	}
	for i, suite := range a.Suites {
		if _, err := releases[i].VerifySignature(keysWith(suite.Signer, keyrings), nil); err != nil {
			return nil, fmt.Errorf("the index %s is not signed by the key %s: %w", suite.Name, suite.Signer, err)
		}
	}
	return index, nil
}

func keysWith(fingerprint string, keyrings Tree) openpgp.EntityList {
	var found openpgp.EntityList
	for _, file := range keyrings.Under("/usr/share/keyrings") {
		// A keyring that cannot be read vouches for nothing.
		keys, _ := openpgp.ReadKeyRing(bytes.NewReader(file.Content))
		found = append(found, slices.DeleteFunc(keys, func(key *openpgp.Entity) bool {
			return fmt.Sprintf("%X", key.PrimaryKey.Fingerprint) != fingerprint
		})...)
	}
	return found
}

// add reads a suite's packages, and returns its release file, whose signature is still to be checked.
func (i *Index) add(ctx context.Context, suite Suite, architecture string) (*clearsign.Block, error) {
	folder := path.Join(suite.Folder, "dists", suite.Name)
	signed, err := i.archive.get(ctx, folder+"/InRelease")
	if err != nil {
		return nil, err
	}
	release, _ := clearsign.Decode(signed)
	if release == nil {
		return nil, errors.New("its InRelease is not a signed message")
	}
	binaries := "main/binary-" + architecture
	sum := checksumOf(binaries+"/Packages.xz", string(release.Plaintext))
	if sum == "" {
		return nil, errors.New("it has no packages for this architecture")
	}
	// Asking by checksum is safe while the mirror is being updated.
	compressed, err := i.archive.fetch(ctx, path.Join(folder, binaries, "by-hash/SHA256", sum), sum)
	if err != nil {
		return nil, err
	}
	return release, i.read(suite, compressed)
}

func checksumOf(file, release string) string {
	for line := range strings.Lines(release) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[2] == file && len(fields[0]) == 2*sha256.Size {
			return fields[0]
		}
	}
	return ""
}

func (i *Index) read(suite Suite, compressed []byte) error {
	text, err := deb.DecompressorFor(".xz")(bytes.NewReader(compressed))
	if err != nil {
		return err
	}
	defer text.Close()
	reader, err := control.NewParagraphReader(text, nil)
	if err != nil {
		return err
	}
	paragraphs, err := reader.All()
	for _, paragraph := range paragraphs {
		entry := &Package{folder: suite.Folder, fields: paragraph.Values}
		if known := i.packages[entry.Name()]; known == nil || entry.newerThan(known) {
			i.packages[entry.Name()] = entry
		}
	}
	return err
}

func (p *Package) newerThan(other *Package) bool {
	ours, err := version.Parse(p.fields["Version"])
	theirs, _ := version.Parse(other.fields["Version"])
	return err == nil && version.Compare(ours, theirs) > 0
}

// fetch returns a file whose checksum is known, from the cache if it is there.
func (a Archive) fetch(ctx context.Context, file, sum string) ([]byte, error) {
	matches := func(content []byte) bool { return fmt.Sprintf("%x", sha256.Sum256(content)) == sum }
	cached := filepath.Join(a.Cache, filepath.Base(sum))
	if content, err := os.ReadFile(cached); err == nil && matches(content) {
		return content, nil
	}
	content, err := a.get(ctx, file)
	if err != nil {
		return nil, err
	}
	if !matches(content) {
		return nil, fmt.Errorf("%s does not match its checksum", file)
	}
	if err := os.MkdirAll(a.Cache, 0o755); err != nil {
		return nil, err
	}
	return content, os.WriteFile(cached, content, 0o644)
}

const (
	downloadTimeout = 10 * time.Minute
	maxDownload     = 256 << 20
)

func (a Archive) get(ctx context.Context, file string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.Mirror+"/"+file, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w (DEBIAN_MIRROR picks another mirror)", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", request.URL.Redacted(), response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxDownload))
}
