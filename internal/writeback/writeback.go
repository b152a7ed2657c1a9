// Package writeback finds the edit to a source that makes it render what is
// live, and proves it by rendering again.
//
// Each kind of source only proposes edits, narrowest first. One proof, which
// knows nothing of how an edit was found, accepts or refuses them. So a poor
// guess costs a render, and never gives a wrong edit.
package writeback

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/writeback/render"
)

// Request is what to write back, and where to.
type Request struct {
	Workspace render.Workspace
	// Sources are those of one Application.
	Sources []render.Source
	Changes []Change
	// Others use the same repositories. A file that one of them reads is not edited.
	Others []Other
	// Locked says, for each repository that cannot be written to, why not.
	Locked map[string]*Stall
	// Unseen is why some of the Application's sources are not among Sources.
	Unseen *Stall
}

// Other is another user of a repository.
type Other struct {
	// Name is for a sentence: "the Application shop-eu".
	Name   string
	Source render.Source
}

// Result is the edits, and what became of each change.
type Result struct {
	// Edits has the new content of each file. That of a deleted file is nil.
	Edits map[render.File][]byte
	// Outcomes are in the order of the changes.
	Outcomes []Outcome

	// before has the old content of the edited files.
	before map[render.File][]byte
	// secrets are the values of the rendered Secrets.
	secrets []string
}

// Outcome is what became of one change. With neither a stall nor files, Git has it already.
type Outcome struct {
	// Stall is set if the change could not be written. Then none of it was.
	Stall *Stall
	// Files are the files that were edited for it.
	Files []render.File
	// Notes tell of what else follows from the edit.
	Notes []string
}

// Plan works out the edits. It writes nothing. An error means that it was cancelled.
func Plan(ctx context.Context, renderer *render.Renderer, request Request) (*Result, error) {
	p := newPlanner(renderer, request)
	result := &Result{Outcomes: make([]Outcome, len(request.Changes))}
	for _, i := range p.order() {
		outcome, err := p.write(ctx, p.Changes[i])
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			outcome = Outcome{Stall: stallOf(err)}
		}
		result.Outcomes[i] = outcome
	}
	result.Edits, result.before = p.Workspace.Edits, p.before
	for _, s := range p.sources {
		result.secrets = append(result.secrets, s.secrets()...)
	}
	return result, nil
}

// planner holds the workspace as it is after the changes that were written so far.
type planner struct {
	Request
	renderer *render.Renderer
	sources  []*source
	before   map[render.File][]byte
	// writtenFor has, for each object, the edits that paid its debt along with another's.
	writtenFor map[string][]render.File
}

func newPlanner(renderer *render.Renderer, request Request) *planner {
	p := &planner{Request: request, renderer: renderer, before: map[render.File][]byte{}, writtenFor: map[string][]render.File{}}
	for _, s := range request.Sources {
		resolved, err := s.Resolve(request.Workspace)
		p.sources = append(p.sources, &source{Source: resolved, err: err})
	}
	p.Others = slices.Clone(p.Others)
	for i, other := range p.Others {
		// One that cannot be rendered can still name files.
		p.Others[i].Source, _ = other.Source.Resolve(request.Workspace)
	}
	return p
}

func (p *planner) order() []int {
	var order []int
	for _, operation := range operations {
		for i, c := range p.Changes {
			if c.Operation == operation {
				order = append(order, i)
			}
		}
	}
	return order
}

func (p *planner) write(ctx context.Context, c Change) (Outcome, error) {
	if err := c.check(); err != nil {
		return Outcome{}, err
	}
	s, err := p.locate(ctx, c)
	if err != nil {
		return Outcome{}, err
	}
	a := &attempt{planner: p, source: s, change: c.cleaned(s.view.object(c.Object).Object), at: s.view}
	if err := a.checkGit(); err != nil || a.isInGit() {
		return Outcome{Files: p.writtenFor[c.Object.ID()]}, err
	}
	if err := a.search(ctx); err != nil {
		return Outcome{}, err
	}
	files := changedFiles(p.Workspace, a.at.workspace)
	for _, other := range p.Changes {
		if len(s.unpaid(other, a.at)) < len(s.unpaid(other, s.view)) {
			p.writtenFor[other.Object.ID()] = files
		}
	}
	// No other source reads these files, so what each renders stays as it is.
	p.Workspace = a.at.workspace
	for _, other := range p.sources {
		other.view.workspace = p.Workspace
	}
	s.view = a.at
	return Outcome{Files: files, Notes: a.notes}, nil
}

// locate finds the source that declares an object, or that should.
func (p *planner) locate(ctx context.Context, c Change) (*source, error) {
	var trouble error
	if p.Unseen != nil {
		trouble = p.Unseen
	}
	// In Argo CD the last source wins.
	for _, s := range slices.Backward(p.sources) {
		if err := s.load(ctx, p.renderer, p.Workspace); err != nil {
			trouble = err
			continue
		}
		switch found := s.view.find(c.Object); len(found) {
		case 0:
		case 1:
			return s, nil
		default:
			return nil, stall(Ambiguous, "%s is declared both in %s and in %s.", c.Object, found[0].File.Path, found[1].File.Path)
		}
	}
	if trouble != nil {
		return nil, trouble
	}
	return p.homeFor(c)
}

// homeFor picks the source for an object that none declares.
func (p *planner) homeFor(c Change) (*source, error) {
	// A deletion is in Git if the object is not. But a wrong folder looks the same.
	known := slices.ContainsFunc(p.sources, func(s *source) bool { return s.Env != nil })
	if len(p.sources) == 0 || !c.creates() && (!c.deletes() || !known) {
		return nil, stall(NotInSource, "The source does not render %s%s.", c.Object, p.lookalikes(c))
	}
	for _, s := range p.sources {
		if s.Kind != render.Helm && p.Locked[s.Folder.Repo] == nil {
			return s, nil
		}
	}
	return p.sources[0], nil
}

func (p *planner) lookalikes(c Change) string {
	var names []string
	for _, s := range p.sources {
		for _, o := range s.view.objects {
			if o.GetKind() == c.Object.Kind {
				names = append(names, strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/"))
			}
		}
	}
	if len(names) == 0 {
		return ", or any other " + c.Object.Kind
	}
	return ". Of that kind it has " + some(names)
}

// mayEdit tells why a source's edit to a file is not allowed, or returns nil.
func (p *planner) mayEdit(s *source, file render.File) *Stall {
	if locked := p.Locked[file.Repo]; locked != nil {
		return locked
	}
	var users []string
	for _, other := range p.Others {
		if other.Source.Reads(p.Workspace, file) {
			users = append(users, other.Name)
		}
	}
	if len(users) > 0 {
		return stall(SharedFile, "%s also feeds %s.", file.Path, some(slices.Compact(users)))
	}
	if slices.ContainsFunc(p.sources, func(other *source) bool { return other != s && other.Reads(p.Workspace, file) }) {
		return stall(SideEffects, "%s also feeds another source of the Application.", file.Path)
	}
	return nil
}

func changedFiles(before, after render.Workspace) []render.File {
	return slices.DeleteFunc(sortedFiles(after.Edits), func(file render.File) bool {
		old, edited := before.Edits[file]
		return edited && (old == nil) == (after.Edits[file] == nil) && string(old) == string(after.Edits[file])
	})
}

func sortedFiles(edits map[render.File][]byte) []render.File {
	return slices.SortedFunc(maps.Keys(edits), func(a, b render.File) int { return strings.Compare(a.Repo+a.Path, b.Repo+b.Path) })
}

// some lists the first few of many.
func some(names []string) string {
	const shown = 4
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func stallOf(err error) *Stall {
	if s, ok := errors.AsType[*Stall](err); ok {
		return s
	}
	if _, ok := errors.AsType[*render.UnsupportedError](err); ok {
		return stall(UnsupportedSource, "The source cannot be rendered safely: %v.", err)
	}
	return stall(RenderFailed, "The source does not render: %s.", strings.TrimSuffix(brief(err), "."))
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Slug cuts text down to what is safe in the name of any file or branch.
func Slug(text string, limit int) string {
	slug := strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return strings.TrimRight(slug[:min(len(slug), limit)], "-")
}
