package compat

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/glassgate/glassgate/compat/internal/snapshot"
	"github.com/glassgate/glassgate/compat/internal/survey"
	"github.com/glassgate/glassgate/internal/kube/crd"
	"github.com/glassgate/glassgate/policies"
)

// examineCRD gathers the facts about one CRD that take work.
func (g *gatherer) examineCRD(ctx context.Context, s *crdState) error {
	action := s.facts.Action
	if s.manifest != nil {
		s.takeRejections()
	}
	if action == actionRecreate {
		errs, err := crd.Rejections(ctx, nil, s.next)
		if err != nil {
			return err
		}
		s.facts.Rejections = append(s.facts.Rejections, problemsOf(errs)...)
	}
	if action == actionDelete || action == actionRecreate {
		return g.countObjects(ctx, s)
	}
	if s.next == nil {
		return nil
	}
	if action == actionCreate || action == actionUpdate {
		problems, err := g.rejections(ctx, s)
		if err != nil {
			return err
		}
		s.facts.Rejections = sorted(append(s.facts.Rejections, problems...))
	}
	if action == actionUpdate {
		s.facts.Changes = changes(s.live, s.next)
		if err := g.surveyObjects(ctx, s); err != nil {
			return err
		}
	}
	if g.Users != nil && len(s.unserved()) > 0 {
		s.facts.Users, s.facts.Unproven = g.Users(ctx, s.facts)
	}
	return g.examineConversion(ctx, s)
}

func changes(live, next *crd.Definition) []policies.Change {
	var all []crd.Change
	for _, version := range next.Served() {
		if live.Serves(version) {
			all = append(all, crd.Diff(live.Version(version), next.Version(version))...)
		}
	}
	// Without a webhook, every object will have to fit the new storage version.
	if from, to := live.Version(live.Storage()), next.Version(next.Storage()); from != nil && to != nil && from.Name != to.Name && !next.Webhook() {
		all = append(all, slices.DeleteFunc(crd.Diff(from, to), func(c crd.Change) bool { return c.Type == crd.Tightened || slices.Contains(all, c) })...)
	}
	converted := make([]policies.Change, len(all))
	for i, change := range all {
		converted[i] = policies.Change(change)
	}
	return converted
}

const nothingServed = "the live CRD serves no version"

func (g *gatherer) surveyObjects(ctx context.Context, s *crdState) error {
	if s.live.Preferred() == "" {
		s.facts.Objects.Error = nothingServed
		return nil
	}
	// A CRD too broken to judge objects by is among the rejections.
	if len(s.facts.Rejections) > 0 && !compiles(s.next) {
		return nil
	}
	upgrade := survey.Upgrade{Live: s.live, Next: s.next, Applied: map[string]survey.Manifest{}, Pruned: g.prunedObjects(s), Redacted: g.Snapshot != ""}
	for _, it := range s.objects {
		upgrade.Applied[survey.Name(it.facts.Namespace, it.facts.Name)] = survey.Manifest{Object: it.object, Apply: it.facts.Apply, MeetsNext: s.comesBefore(it)}
	}
	if g.Progress != nil {
		upgrade.Progress = func(count int) { g.Progress(s.facts.Name, count) }
	}
	var err error
	s.facts.Objects, err = survey.Run(ctx, g.reader, upgrade)
	return s.noteUnreadable(err)
}

func compiles(d *crd.Definition) bool {
	for _, v := range d.Spec.Versions {
		if _, err := d.Schema(v.Name); err != nil {
			return false
		}
	}
	return d.Storage() != ""
}

func (g *gatherer) prunedObjects(s *crdState) map[string]bool {
	pruned := map[string]bool{}
	for _, object := range g.Pruned {
		if object.Group == s.live.Spec.Group && object.Kind == s.live.Spec.Names.Kind {
			pruned[survey.Name(object.Namespace, object.Name)] = true
		}
	}
	return pruned
}

// countObjects counts the objects that would go with a CRD, beside those that
// the sync deletes by name.
func (g *gatherer) countObjects(ctx context.Context, s *crdState) error {
	if s.live.Preferred() == "" {
		s.facts.Objects.Error = nothingServed
		return nil
	}
	var err error
	s.facts.Objects.Count, err = survey.Count(ctx, g.reader, s.live, g.prunedObjects(s))
	return s.noteUnreadable(err)
}

var stranded = regexp.MustCompile(`request to convert CR from an invalid group/version: \S+/([a-z0-9-]+)`)

// noteUnreadable turns the errors that come from a broken CRD into facts, for
// this may be the sync that mends it, and those for what a snapshot lacks. It returns any other error.
func (s *crdState) noteUnreadable(err error) error {
	if err == nil {
		return nil
	}
	s.facts.Objects.Error = shortenMiddle(err.Error())
	if match := stranded.FindStringSubmatch(err.Error()); match != nil {
		s.facts.Objects.StrandedVersion = match[1]
		return nil
	}
	if errors.Is(err, snapshot.ErrLacking) {
		return nil
	}
	if isConversionFailure(err) {
		s.facts.Conversion.Error = s.facts.Objects.Error
		return nil
	}
	s.facts.Objects.Error = ""
	return err
}
