package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Reader follows the manual as someone, in a folder that has a copy of manifests/.
type Reader struct {
	// Dir is where the commands run.
	Dir string

	tb  testing.TB
	who *Identity
}

// NewReader returns a reader who is this identity.
func (i *Identity) NewReader(tb testing.TB) *Reader {
	tb.Helper()
	reader := &Reader{Dir: tb.TempDir(), tb: tb, who: i}
	Must(tb, os.CopyFS(filepath.Join(reader.Dir, "manifests"), os.DirFS(i.env.Path("manifests"))))
	i.env.Program(tb, "kubectl-glassgate")
	return reader
}

// section is what stands directly under a heading of a page in docs/, or with none the whole page.
func (r *Reader) section(page, heading string) string {
	r.tb.Helper()
	text, err := os.ReadFile(r.who.env.Path("docs", page))
	Must(r.tb, err)
	if heading == "" {
		return string(text)
	}
	_, section, _ := strings.Cut(string(text), "## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	return section
}

// Play is PlaySessions for a page, or for some of its headings.
func (r *Reader) Play(page string, headings ...string) {
	r.tb.Helper()
	if headings == nil {
		headings = []string{""}
	}
	for _, heading := range headings {
		PlaySessions(r.tb, r.section(page, heading), r.Shell)
	}
}

// Blocks returns the code blocks of one language that stand directly under a heading of a page in docs/.
func (r *Reader) Blocks(page, heading, language string) []string {
	r.tb.Helper()
	section := r.section(page, heading)
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, match[1])
	}
	if blocks == nil {
		r.tb.Fatalf("docs/%s has no %s under %q", page, language, heading)
	}
	return blocks
}

// Follow runs the commands under a heading, and stops at the first that fails.
func (r *Reader) Follow(page, heading string) Result {
	r.tb.Helper()
	return r.Shell(strings.Join(r.Blocks(page, heading, "sh"), "\n"))
}

// Shell runs a script, with REPOSITORY set as the manual has it.
func (r *Reader) Shell(script string) Result {
	r.tb.Helper()
	cmd, err := r.who.Command(r.tb.Context(), "bash", "-euo", "pipefail", "-c", script)
	Must(r.tb, err)
	cmd.Dir, cmd.Env = r.Dir, append(cmd.Env, "REPOSITORY=registry.test/team")
	return Run(r.tb, cmd)
}
