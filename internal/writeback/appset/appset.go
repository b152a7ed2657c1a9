// Package appset renders an ApplicationSet as its controller does, as far as
// its generators read only Git, and proposes edits to one Application's parameters.
// It proves nothing: its caller renders each proposal.
package appset

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/guess"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// maxGuesses bounds the proposals for one field. Each takes a render of all Applications.
const maxGuesses = 30

// Repository is a revision that a Git generator reads. In a source's Refs, its Key has the repository's name in the workspace.
type Repository struct{ URL, Revision string }

// Key names the revision in Refs.
func (r Repository) Key() string { return r.URL + " " + r.Revision }

// gitGenerators lists those of a spec, however deep they are nested.
func gitGenerators(holder map[string]any) (found []map[string]any) {
	for _, generator := range tree.List(holder["generators"]) {
		fields := tree.Mapping(generator)
		if git := tree.Mapping(fields["git"]); git != nil {
			found = append(found, git)
		}
		found = slices.Concat(found, gitGenerators(tree.Mapping(fields["matrix"])), gitGenerators(tree.Mapping(fields["merge"])))
	}
	return found
}

// Repositories lists those whose files the generators of a spec read.
func Repositories(spec map[string]any) (found []Repository) {
	for _, git := range gitGenerators(spec) {
		found = append(found, repositoryOf(git))
	}
	return found
}

func repositoryOf(git map[string]any) Repository {
	return Repository{tree.Text(git["repoURL"]), tree.Text(git["revision"])}
}

var action = regexp.MustCompile(`(?s)\{\{.*?\}\}`)

// Reads tells whether a Git generator of the ApplicationSet can read a file. When in doubt it says yes.
func Reads(s render.Source, file render.File) bool {
	return slices.ContainsFunc(gitGenerators(s.Generator), func(git map[string]any) bool {
		repo, known := s.Refs[repositoryOf(git).Key()]
		return (!known || repo == file.Repo) && slices.ContainsFunc(tree.List(git["files"]), func(entry any) bool {
			return matchesFile(action.ReplaceAllString(tree.Text(tree.Mapping(entry)["path"]), "*"), file.Path)
		})
	})
}

// Render returns the Applications. Omitted has the generators that it could not follow.
func Render(w render.Workspace, s render.Source) (render.Rendering, error) {
	applications, omitted, err := generate(w, s)
	result := render.Rendering{Omitted: omitted}
	for _, a := range applications {
		result.Objects = append(result.Objects, render.Object{Unstructured: unstructured.Unstructured{Object: a.manifest}})
	}
	return result, err
}

// application is a generated Application, with the places that its parameters are written in.
type application struct {
	manifest map[string]any
	places   []render.Place
}

func generate(w render.Workspace, s render.Source) (applications []application, omitted []string, err error) {
	spec, err := render.ReadMapping(w, s.Spec())
	if err != nil {
		return nil, nil, err
	}
	g := generators{w: w, source: s, templates: templatesOf(spec)}
	for i, generator := range tree.List(spec["generators"]) {
		sets, err := g.run(tree.Mapping(generator), tree.Path{"generators", i})
		if unknown, is := errors.AsType[unknownGenerator](err); is {
			omitted = append(omitted, unknown.Error())
			continue
		}
		if err != nil {
			return nil, omitted, err
		}
		template := tree.Mapping(spec["template"])
		for _, kind := range slices.Sorted(maps.Keys(tree.Mapping(generator))) {
			template = render.Merged(template, tree.Mapping(tree.Path{kind, "template"}.In(generator)))
		}
		for _, set := range sets {
			manifest, err := g.templates.application(template, tree.Text(spec["templatePatch"]), set.parameters)
			if err != nil {
				return nil, omitted, err
			}
			applications = append(applications, application{manifest, set.places})
		}
	}
	return applications, omitted, nil
}

var reference = regexp.MustCompile(`[\s({]\.(\w+(?:\.\w+)*)`)

// Propose returns the edits to the list element or the generator's file of one Application. The template is never edited.
func Propose(goal edit.Goal) ([]edit.Proposal, error) {
	applications, _, err := generate(goal.Workspace, goal.Source)
	own := slices.IndexFunc(applications, func(a application) bool { return tree.Name(a.manifest) == goal.Ref.Name })
	if err != nil || own < 0 {
		return nil, err
	}
	spec, _ := render.ReadMapping(goal.Workspace, goal.Source.Spec()) // It was just read.
	var references []string
	for _, match := range reference.FindAllStringSubmatch(string(field.Encode(spec["template"]).Raw)+tree.Text(spec["templatePatch"]), -1) {
		references = append(references, match[1])
	}
	type placed struct {
		guess.Guess
		place render.Place
	}
	var guesses []placed
	for _, place := range slices.Backward(applications[own].places) {
		values, err := place.Read(goal.Workspace)
		if err != nil {
			return nil, err
		}
		for _, g := range guess.Values(values, references, goal) {
			guesses = append(guesses, placed{g, place})
		}
	}
	slices.SortStableFunc(guesses, func(a, b placed) int { return cmp.Compare(b.Score, a.Score) })
	var proposals []edit.Proposal
	for _, g := range guesses[:min(len(guesses), maxGuesses)] {
		proposals = append(proposals, edit.Proposal{What: "Setting " + g.String(), LongShot: true, Make: func() (render.Workspace, error) {
			return edit.Change(goal.Workspace, g.place, func(values map[string]any) error {
				want := g.ApplyTo(values)
				clear(values)
				maps.Copy(values, want)
				return nil
			})
		}})
	}
	return proposals, nil
}
