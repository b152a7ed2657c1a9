package render

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

var submodulePath = regexp.MustCompile(`(?m)^\s*path\s*=\s*(.*\S)`)

// submodule names one that a source needs and the checkout lacks, or returns "".
// failure is what its render failed with, if it did.
func (s *Source) submodule(w Workspace, failure error) string {
	modules, _ := w.Read(File{s.Folder.Repo, ".gitmodules"}) // Most repositories have none.
	for _, match := range submodulePath.FindAllSubmatch(modules, -1) {
		module := File{s.Folder.Repo, string(match[1])}
		if entries, _ := os.ReadDir(w.OnDisk(module)); len(entries) > 0 {
			continue
		}
		overlaps := func(input File) bool { return input.Within(module) || module.Within(input) }
		readsFolders := s.Kind != Plain || s.Directory != nil && s.Directory.Recurse
		switch {
		case s.Folder.Within(module), readsFolders && slices.ContainsFunc(s.Inputs(w), overlaps):
			return module.Path
		case failure != nil && strings.Contains(failure.Error(), module.Path):
			return module.Path
		}
	}
	return ""
}
