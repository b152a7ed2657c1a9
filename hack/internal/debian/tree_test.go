package debian

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
)

// linked is the smallest ELF file that names a loader and a library.
func linked(loader, library string) File {
	const headerSize, segmentSize, sectionSize, entrySize = 64, 56, 64, 16
	const dynamicAt = headerSize + segmentSize + 3*sectionSize
	const namesAt = dynamicAt + entrySize
	names := loader + "\x00" + library + "\x00"
	var file bytes.Buffer
	for _, part := range []any{
		elf.Header64{
			Ident: [16]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), 1}, Version: 1,
			Phoff: headerSize, Phentsize: segmentSize, Phnum: 1, Shoff: headerSize + segmentSize, Shentsize: sectionSize, Shnum: 3,
		},
		elf.Prog64{Type: uint32(elf.PT_INTERP), Off: namesAt, Filesz: uint64(len(loader) + 1)},
		elf.Section64{},
		elf.Section64{Type: uint32(elf.SHT_DYNAMIC), Off: dynamicAt, Size: entrySize, Link: 2},
		elf.Section64{Type: uint32(elf.SHT_STRTAB), Off: namesAt, Size: uint64(len(names))},
		elf.Dyn64{Tag: int64(elf.DT_NEEDED), Val: uint64(len(loader) + 1)},
		[]byte(names),
	} {
		check(binary.Write(&file, binary.LittleEndian, part))
	}
	return File{Content: file.Bytes()}
}

func TestKeepsWhatAProgramNeedsAndCreditsIt(t *testing.T) {
	const libraries = "/usr/lib/aarch64-linux-gnu/"
	zlib := &Package{fields: map[string]string{"Package": "zlib1g", "Version": "1.3"}}
	all := Tree{
		"/usr/bin/sh":                   {Link: "dash"},
		"/usr/bin/dash":                 linked("/lib/ld.so", "libz.so.1"),
		"/usr/bin/perl":                 {},
		"/usr/lib/ld.so":                {},
		libraries + "libz.so.1":         {Link: "libz.so.1.3", From: zlib},
		libraries + "libz.so.1.3":       {From: zlib},
		"/usr/share/doc/zlib1g":         {Link: "zlib"},
		"/usr/share/doc/zlib/copyright": {Content: []byte("licence")},
	}
	kept := must(all.Needed("/usr/bin/sh"))
	kept.Credit(all)
	want := []string{
		"/usr/bin/dash", "/usr/bin/sh", libraries + "libz.so.1", libraries + "libz.so.1.3", "/usr/lib/ld.so",
		"/usr/share/doc/zlib1g/copyright", "/var/lib/dpkg/status.d/zlib1g",
	}
	if !slices.Equal(kept.Paths(), want) {
		t.Errorf("got %q, want %q", kept.Paths(), want)
	}
	if status := string(kept["/var/lib/dpkg/status.d/zlib1g"].Content); !strings.Contains(status, "Version: 1.3\n") {
		t.Errorf("the status lacks the version: %s", status)
	}

	delete(all, libraries+"libz.so.1")
	if _, err := all.Needed("/usr/bin/sh"); err == nil || !strings.Contains(err.Error(), "libz.so.1") {
		t.Errorf("a missing library gave %v", err)
	}
}
