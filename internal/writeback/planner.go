package writeback

import (
	"context"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/writeback/render"
)

// planner writes changes to the sources of one Application or ApplicationSet.
type planner struct {
	Request
	renderer *render.Renderer
	sources  []*source
	// before has the content that each file had when it was first edited.
	before map[render.File][]byte
	// writtenFor has, for each object, the outcome of the edit that paid its debt along with another's.
	writtenFor map[string]Outcome

	// deployer is the next link of the chain, once it was needed, and depth counts the links so far.
	deployer    *planner
	deployerErr error
	depth       int
}

func newPlanner(renderer *render.Renderer, request Request, before map[render.File][]byte) *planner {
	p := &planner{Request: request, renderer: renderer, before: before, writtenFor: map[string]Outcome{}}
	for _, s := range request.Sources {
		p.sources = append(p.sources, newSource(s, request.Workspace))
	}
	p.Others = slices.Clone(p.Others)
	for i, other := range p.Others {
		// One that cannot be rendered can still name files.
		p.Others[i].Source, _ = other.Source.Resolve(request.Workspace)
	}
	return p
}

// write returns the workspace with the edits that pay one of some changes.
func (p *planner) write(ctx context.Context, w render.Workspace, c Change, all []Change) (render.Workspace, Outcome, error) {
	if err := c.check(); err != nil {
		return w, Outcome{}, err
	}
	s, start, err := p.locate(ctx, w, c)
	if err != nil {
		return w, Outcome{}, err
	}
	c = c.cleaned(start.object(c.Object).Object)
	all = append(slices.DeleteFunc(slices.Clone(all), func(other Change) bool { return other.Object == c.Object }), c)
	a := &attempt{planner: p, source: s, change: c, all: all, at: start}
	if err := a.checkGit(); err != nil || a.isInGit() {
		return w, p.writtenFor[c.Object.ID()], err
	}
	if start.isPartial() && !p.WillConfirm {
		return w, Outcome{}, stall(UnsupportedSource, "glassgate renders the source without %s, so an edit to it can be proved only by Argo CD, in a pull request of the source's own Application.", some(start.omitted))
	}
	if err := a.search(ctx); err != nil {
		return w, Outcome{}, a.withAdvice(ctx, start, err)
	}
	a.polish(ctx, start)
	outcome := a.outcome
	outcome.Files = slices.DeleteFunc(changedFiles(start.workspace, a.at.workspace), render.File.IsSpec)
	if start.isPartial() {
		outcome.Omitted = start.omitted
	}
	for _, other := range all {
		if len(other.unpaid(a.at)) < len(other.unpaid(start)) {
			p.writtenFor[other.Object.ID()] = Outcome{Files: outcome.Files, Omitted: outcome.Omitted}
		}
	}
	outcome.Rendered = s.renderedDiff(start, a.at)
	return a.at.workspace, outcome, nil
}

// locate finds the source that declares an object, or that should, and what it renders.
func (p *planner) locate(ctx context.Context, w render.Workspace, c Change) (*source, view, error) {
	var trouble error
	if p.Unseen != nil {
		trouble = p.Unseen
	}
	// In Argo CD the last source wins.
	for _, s := range slices.Backward(p.sources) {
		v, err := s.load(ctx, p.renderer, w)
		switch found := v.find(c.Object); {
		case err != nil && len(v.omitted) > 0:
			trouble = stall(UnsupportedSource, "The source does not render without %s: %s.", some(v.omitted), brief(err))
		case err != nil:
			trouble = err
		case len(found) == 1:
			return s, v, nil
		case len(found) > 1:
			return nil, v, stall(Ambiguous, "%s is declared both in %s and in %s.", c.Object, found[0].File.Path, found[1].File.Path)
		case len(v.omitted) > 0 && !c.creates():
			trouble = stall(UnsupportedSource, "glassgate renders the source without %s, and then it has no %s. Make the change by hand where that comes from.", some(v.omitted), c.Object)
		}
	}
	if trouble != nil {
		return nil, view{}, trouble
	}
	s, err := p.homeFor(c)
	if err != nil {
		return nil, view{}, err
	}
	return s, s.last, nil
}

// homeFor picks the source for an object that none declares.
func (p *planner) homeFor(c Change) (*source, error) {
	// A deletion is in Git if the object is not. But a wrong folder looks the same.
	known := slices.ContainsFunc(p.sources, func(s *source) bool { return s.given.Env != nil })
	if len(p.sources) == 0 || !c.creates() && (!c.deletes() || !known) {
		return nil, stall(NotInSource, "The source does not render %s%s.", c.Object, p.lookalikes(c))
	}
	for _, s := range p.sources {
		if s.last.source.Kind != render.Helm && p.Locked[s.given.Folder.Repo] == nil {
			return s, nil
		}
	}
	return p.sources[0], nil
}

func (p *planner) lookalikes(c Change) string {
	var names []string
	for _, s := range p.sources {
		for _, o := range s.last.objects {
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

// mayEdit tells why a source's edit to a file is not allowed, or returns nil. The view is the one before the edit.
func (p *planner) mayEdit(s *source, v view, file render.File) *Stall {
	switch {
	case file.IsSpec() && v.isPartial():
		return stall(SetInApplication, "The edit is to the Application itself, and cannot be proved: glassgate renders without %s, and Argo CD only with the live Application.", some(v.omitted))
	case file.IsSpec():
		return nil
	case p.Locked[file.Repo] != nil:
		return p.Locked[file.Repo]
	case render.IsEncrypted(v.workspace, file):
		return stall(UnsupportedSource, "%s is encrypted.", file.Path)
	case v.source.Kind == render.Kustomize && !file.Within(v.source.Folder):
		return stall(SharedFile, "%s belongs to a base.", file.Path)
	case v.source.Kind == render.Generator && len(v.omitted) > 0:
		return stall(SharedFile, "%s may also feed %s.", file.Path, some(v.omitted))
	}
	var users []string
	for _, other := range p.Others {
		if reads(v.workspace, other.Source, file) {
			users = addNew(users, other.Name)
		}
	}
	if len(users) > 0 {
		return stall(SharedFile, "%s also feeds %s.", file.Path, some(users))
	}
	if slices.ContainsFunc(p.sources, func(other *source) bool { return other != s && reads(v.workspace, other.last.source, file) }) {
		return stall(SharedFile, "%s also feeds another source of the Application.", file.Path)
	}
	return nil
}
