// Package adopt adds the gate's hook to the Applications and ApplicationSets of a
// checkout, and allows it in their AppProjects. It only reads, and returns the edits.
//
// An Application that the hook could break is left as it is, with the reason.
package adopt

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// DefaultHookNamespace is the chart's.
const DefaultHookNamespace = "glassgate-hooks"

// Options say which hook to add.
type Options struct {
	// Repository has the chart, at Version.
	Repository, Version string
	// HookNamespace is where hooks run, and Home is glassgate's own.
	HookNamespace, Home string
}

// Source is what is added to an Application's sources. It reports, and stops no sync.
func (o Options) Source() map[string]any {
	values := map[string]any{"config": map[string]any{"mode": "warn", "onError": "pass"}}
	if o.HookNamespace != DefaultHookNamespace {
		values["namespace"] = o.HookNamespace
	}
	return map[string]any{
		"repoURL": o.Repository, "chart": gitops.HookChart, "targetRevision": o.Version,
		"helm": map[string]any{
			"parameters":   []any{map[string]any{"name": "application", "value": "$ARGOCD_APP_NAME", "forceString": true}},
			"valuesObject": values,
		},
	}
}

// Outcome is what became of an Application, or of a file.
type Outcome int

// The outcomes.
const (
	Added Outcome = iota
	// Skipped needs nothing, and ByHand needs a person.
	Skipped
	ByHand
	Unreadable
)

// Item is one Application or ApplicationSet, or a file that has some.
type Item struct {
	Outcome Outcome
	File    string
	// Object is KIND/NAME, and is empty for a whole file.
	Object string
	Why    string
}

// Result is what adopting would do.
type Result struct {
	// Before and After have each file that is edited, and Neighbours all that is in those.
	Before, After map[render.File][]byte
	Neighbours    []render.Object

	Items []Item
	// Projects are those of the Applications that get the hook, and Unseen the ones among them that the checkout lacks.
	Projects, Unseen []string
	// Clusters are the destinations other than Argo CD's own.
	Clusters []string
}

// Plan looks at the files in a folder of a workspace.
func Plan(w render.Workspace, folder render.File, options Options) (*Result, error) {
	c, err := readCheckout(w, folder)
	if err != nil {
		return nil, err
	}
	p := &planner{checkout: c, Options: options, Result: &Result{Items: c.left, After: map[render.File][]byte{}, Before: map[render.File][]byte{}}}
	for _, m := range c.applications {
		item := Item{File: m.file.Path, Object: m.String()}
		item.Outcome, item.Why = p.adopt(m)
		p.Items = append(p.Items, item)
	}
	for _, m := range c.all {
		if p.After[m.file] != nil {
			p.Before[m.file] = c.content[m.file]
			p.Neighbours = append(p.Neighbours, m.object())
		}
	}
	slices.SortStableFunc(p.Items, func(a, b Item) int { return cmp.Or(cmp.Compare(a.Outcome, b.Outcome), cmp.Compare(a.File, b.File)) })
	for _, names := range []*[]string{&p.Projects, &p.Unseen, &p.Clusters} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	return p.Result, nil
}

type planner struct {
	*checkout
	Options
	*Result
}

// adopt edits an Application together with its projects, or none of them.
func (p *planner) adopt(m manifest) (Outcome, string) {
	app := p.applicationOf(m)
	if outcome, why := p.obstacle(app); why != "" {
		return outcome, why
	}
	edits := &edits{planner: p, files: map[render.File][]byte{}}
	if err := edits.addHook(app); err != nil {
		return ByHand, err.Error()
	}
	var unseen []string
	for _, target := range app.targets {
		projects := p.projectsNamed(target.project)
		if projects == nil {
			unseen = append(unseen, target.project)
		}
		for _, project := range projects {
			if err := edits.allow(project, target.cluster); err != nil {
				return ByHand, fmt.Sprintf("its project %s %v", target.project, err)
			}
		}
	}
	for file, content := range edits.files {
		p.After[file] = content
	}
	for _, target := range app.targets {
		p.Projects = append(p.Projects, target.project)
		if !target.cluster.isOwn() {
			p.Clusters = append(p.Clusters, target.cluster.String())
		}
	}
	p.Unseen = append(p.Unseen, unseen...)
	return Added, ""
}

// edits are those for one Application, on top of those for the ones before it.
type edits struct {
	*planner

	files map[render.File][]byte
}

func (e *edits) current(file render.File) []byte {
	for _, versions := range []map[render.File][]byte{e.files, e.After} {
		if content := versions[file]; content != nil {
			return content
		}
	}
	return e.content[file]
}

// read returns a manifest's document as it has been edited.
func (e *edits) read(m manifest) any {
	documents, _ := yamledit.Documents(e.current(m.file)) // Each edit has been parsed.
	return documents[m.document]
}

// add appends to a list in a manifest.
func (e *edits) add(m manifest, list tree.Path, item any) error {
	document, at := e.read(m), m.at.Child(list...)
	want := at.With(document, append(slices.Clone(tree.List(at.In(document))), item))
	return e.keep(m.file)(yamledit.Update(e.current(m.file), m.document, want))
}

func (e *edits) keep(file render.File) func([]byte, error) error {
	return func(content []byte, err error) error {
		if err != nil {
			return fmt.Errorf("cannot be edited: %w", err)
		}
		e.files[file] = content
		return nil
	}
}

func (e *edits) addHook(app application) error {
	if len(tree.List(app.spec["sources"])) == 0 {
		if err := e.keep(app.file)(yamledit.Enlist(e.current(app.file), app.document, app.at.Child(app.specPath...), "source", "sources")); err != nil {
			return fmt.Errorf("it %w", err)
		}
	}
	if err := e.add(app.manifest, app.specPath.Child("sources"), e.Source()); err != nil {
		return fmt.Errorf("it %w", err)
	}
	return nil
}
