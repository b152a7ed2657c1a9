// Package writeback finds the edit to a source that makes it render what is
// live, and proves it by rendering again.
//
// Each kind of source only proposes edits, narrowest first. One proof, which
// knows nothing of how an edit was found, accepts or refuses them. So a poor
// guess costs a render, and never gives a wrong edit.
//
// A source's own options count as one of its files. An edit to them is a change
// to the Application, and is written back in turn to whatever deploys that:
//
//	live Deployment       spec.replicas: 5
//	← Application shop    spec.source.helm.valuesObject.replicas: 5
//	← Application root    apps/values.yaml: shop.values.replicas: 5
package writeback

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

// Request is what to write back, and where to.
type Request struct {
	Workspace render.Workspace
	// Owner is the Application, the ApplicationSet or the object of Flux's that has the Sources.
	Owner   v1alpha1.ObjectReference
	Sources []render.Source
	Changes []Change
	// Others use the same repositories. A file that one of them reads is not edited.
	Others []Other
	// Locked says, for each repository that cannot be written to, why not.
	Locked map[string]*Stall
	// Unseen is why some of the Application's sources are not among Sources.
	Unseen *Stall
	// Deployer returns the request for what deploys the Owner, and adds its repositories to the
	// workspace's Roots. The error is a Stall if there is no such thing. In a checkout it is nil.
	Deployer func(context.Context) (Request, error)
	// AcceptEffects allows an edit that changes more than is owed, where no other is found.
	AcceptEffects bool
	// WillConfirm allows edits to a source that glassgate renders only in part. The caller must Confirm them.
	WillConfirm bool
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
	// Notes tell of what follows from the edit, and needs no decision.
	Notes []string
	// Effects name what else the edit changes, as in "spec.replicas of deployment/worker".
	Effects []string
	// Rendered is a diff of what the source renders.
	Rendered string
	// Through are the Applications and ApplicationSets whose own manifests change.
	Through []string
	// Omitted names what the proof had to do without, such as a plugin.
	Omitted []string
}

// Plan works out the edits. It writes nothing. An error means that it was
// cancelled, or that a Deployer failed.
func Plan(ctx context.Context, renderer *render.Renderer, request Request) (*Result, error) {
	result := &Result{Outcomes: make([]Outcome, len(request.Changes)), before: map[render.File][]byte{}}
	p := newPlanner(renderer, request, result.before)
	w := request.Workspace
	for _, i := range order(request.Changes) {
		edited, outcome, err := p.write(ctx, w, request.Changes[i], request.Changes)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if failure, is := errors.AsType[deployerError](err); is {
			return nil, failure.error
		}
		if err != nil {
			edited, outcome = w, Outcome{Stall: stallOf(err)}
		}
		w, result.Outcomes[i] = edited, outcome
	}
	result.Edits = maps.Clone(w.Edits)
	maps.DeleteFunc(result.Edits, func(file render.File, _ []byte) bool { return file.IsSpec() })
	for ; p != nil; p = p.deployer {
		for _, s := range p.sources {
			result.secrets = append(result.secrets, secretsIn(s.last.objects)...)
		}
	}
	return result, nil
}

func order(changes []Change) (indexes []int) {
	for _, operation := range operations {
		for i, c := range changes {
			if c.Operation == operation {
				indexes = append(indexes, i)
			}
		}
	}
	return indexes
}

// changedFiles are those that one workspace has edited, and the other not or otherwise.
func changedFiles(before, after render.Workspace) []render.File {
	both := map[render.File][]byte{}
	maps.Copy(both, before.Edits)
	maps.Copy(both, after.Edits)
	return slices.DeleteFunc(sortedFiles(both), func(file render.File) bool {
		old, wasEdited := before.Edits[file]
		now, isEdited := after.Edits[file]
		return wasEdited && isEdited && (old == nil) == (now == nil) && string(old) == string(now)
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

// addNew appends the items that a list does not have yet.
func addNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Slug cuts text down to what is safe in the name of any file or branch.
func Slug(text string, limit int) string {
	slug := strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return strings.TrimRight(slug[:min(len(slug), limit)], "-")
}
