package toolset

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"github.com/glassgate/glassgate/hack/internal/debian"
)

// debianProgram takes a program that needs only the C library out of Debian's package of the same name.
func debianProgram(name string) installer {
	return func(ctx context.Context, s *Set, prefix string) error {
		if runtime.GOOS != "linux" {
			return errors.New("it is taken from Debian, whose programs run only on Linux")
		}
		index, err := s.Debian().Open(ctx, runtime.GOARCH)
		if err != nil {
			return err
		}
		files, err := index.Unpack(ctx, name)
		if err != nil {
			return err
		}
		program, found := files["/usr/bin/"+name]
		if !found {
			return errors.New("the Debian package has no /usr/bin/" + name)
		}
		if err := os.MkdirAll(filepath.Join(prefix, "bin"), 0o755); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(prefix, "bin", name), program.Content, 0o755)
	}
}

// Debian is Debian's archive, with its downloads kept among the tools.
func (s *Set) Debian() debian.Archive {
	return debian.Stable(filepath.Join(s.Root, ".tools", "debian"))
}
