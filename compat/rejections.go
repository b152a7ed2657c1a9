package compat

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/glassgate/glassgate/internal/kube/crd"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

const maxMessage = 400

// rejections lists why a new or changed CRD would not take effect. A dry run is the
// authority, where there was one. A dropped stored version and oversized annotations have facts of their own.
func (g *gatherer) rejections(ctx context.Context, s *crdState) ([]policies.Problem, error) {
	var problems []policies.Problem
	if answer := s.manifest.facts.DryRun; answer == nil || answer.Outcome != outcomeAccepted && answer.Outcome != outcomeInvalid {
		errs, err := crd.Rejections(ctx, s.live, s.next)
		if err != nil {
			return nil, fmt.Errorf("validating %s: %w", s.facts.Name, err)
		}
		problems = slices.DeleteFunc(problemsOf(errs), hasOwnFact)
	}
	return append(problems, g.collisions(s)...), nil
}

func hasOwnFact(p policies.Problem) bool {
	return strings.HasPrefix(p.Field, "status.storedVersions") || p.Field == "metadata.annotations" && strings.Contains(p.Message, "262144")
}

// takeRejections moves what is wrong with a CRD's manifest to the facts of the CRD.
func (s *crdState) takeRejections() {
	facts := &s.manifest.facts
	problems := slices.Concat(facts.Invalid, facts.Immutable, facts.Unmergeable)
	for _, path := range facts.UnknownFields {
		problems = append(problems, policies.Problem{Field: path, Message: "is an unknown field"})
	}
	if s.facts.Rejections == nil {
		s.facts.Rejections = problems
	}
	facts.Invalid, facts.Immutable, facts.Unmergeable, facts.UnknownFields = nil, nil, nil, nil
}

// shortenMiddle keeps the end, where the reason follows a value that may be a whole schema.
func shortenMiddle(message string) string {
	runes := []rune(message)
	if len(runes) <= maxMessage {
		return message
	}
	return string(runes[:maxMessage/8]) + " … " + string(runes[len(runes)-maxMessage*3/4:])
}

func problemsOf(errs field.ErrorList) []policies.Problem {
	var problems []policies.Problem
	for _, e := range errs {
		path, message := crd.Explain(e)
		problems = append(problems, policies.Problem{Field: path, Message: text.Shorten(message, maxMessage)})
	}
	return sorted(problems)
}

func sorted(problems []policies.Problem) []policies.Problem {
	slices.SortFunc(problems, func(a, b policies.Problem) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}

// collisions finds names that another CRD of the group has. The API server
// stores such a CRD, and never serves it under them.
func (g *gatherer) collisions(s *crdState) []policies.Problem {
	group := s.next.Spec.Group
	taken := map[string]string{}
	take := func(owner string, names ...string) {
		for _, name := range names {
			taken[name] = owner
		}
	}
	for _, r := range g.api.Group(group) {
		// What a CRD of this sync is called now does not count.
		if other := g.crds[r.Name+"."+group]; other == nil || other.facts.Action == actionUse {
			take(r.Name+"."+group, append([]string{r.Name, r.SingularName, r.Kind, r.Kind + "List"}, r.ShortNames...)...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.crds)) {
		if other := g.crds[name]; other != s && other.next != nil && other.next.Spec.Group == group {
			take(name, namesOf(other.next)...)
		}
	}
	var problems []policies.Problem
	for _, name := range namesOf(s.next) {
		if owner := taken[name]; owner != "" && name != "" {
			problems = append(problems, policies.Problem{Field: "spec.names", Message: fmt.Sprintf("%q is already a name of %s", name, owner)})
		}
	}
	return sorted(problems)
}

func namesOf(d *crd.Definition) []string {
	names := d.Spec.Names
	return append([]string{names.Plural, names.Singular, names.Kind, names.ListKind}, names.ShortNames...)
}
