package survey

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/glassgate/glassgate/compat/internal/predict"
	"github.com/glassgate/glassgate/internal/kube/crd"
)

// result is what becomes of one object.
type result struct {
	counted, unconverted, hidden bool
	// later is the version at which it must be read again.
	later                                           string
	lost, invalid, alreadyInvalid, status, managers []trait
	unmergeable, releases, applications             []trait
}

// examine judges an object that was listed at a version.
func (s *survey) examine(ctx context.Context, o *object, listed string) (r result, err error) {
	r.counted = listed == s.base
	manifest, applied := s.Applied[o.name]
	if s.Pruned[o.name] || applied && predict.Recreates(manifest.Apply) {
		return r, nil
	}
	if r.counted {
		r.managers = s.strandedManagers(o)
	}
	// An update that cannot convert an entry of managedFields makes the API server drop them all.
	if r.managers != nil && manifest.MeetsNext && s.Next.Serves(manifest.Object.GroupVersionKind().Version) && predict.Updates(o.whole(), manifest.Object, manifest.Apply) {
		r.managers = slices.DeleteFunc(r.managers, func(t trait) bool { return s.Next.Version(t.version) == nil })
	}
	own := o.ownVersion()
	if !s.Live.Serves(own) {
		own = s.base
	}
	if r.counted && s.unserves {
		r.releases, r.applications = s.deployers(o, own, applied)
	}
	if s.losesWebhook() {
		if applied {
			own = manifest.Object.GroupVersionKind().Version
		}
		return s.examineUnconverted(ctx, o, listed, own, r)
	}
	target := own
	if applied {
		target = manifest.Object.GroupVersionKind().Version
	}
	if !s.Next.Serves(target) {
		target, applied = cmp.Or(s.Next.Preferred(), s.Next.Storage()), false
	}
	read := s.readVersion(own, target)
	if s.Next.Webhook() {
		// Only the webhook can tell what one version's value is in another.
		if own = read; read != target {
			r.unconverted, target, applied = r.counted, read, false
		}
	}
	switch {
	case listed == read && s.Next.Version(target) != nil:
		j := judge{survey: s, object: o, result: &r, read: read, own: own, target: target}
		if applied {
			j.manifest = &manifest
		}
		err = j.run(ctx)
	case listed != read && r.counted:
		r.later = read
		if s.Next.Webhook() && !applied && s.Next.Version(listed) != nil {
			j := judge{survey: s, object: o, result: &r, read: listed, own: listed, target: listed}
			err = j.prune(o.content(), listed)
		}
	}
	return r, err
}

// readVersion is the version that shows most truly what an object holds.
func (s *survey) readVersion(own, target string) string {
	switch {
	case s.Next.Webhook() && s.Live.Serves(target):
		return target
	case !s.Live.Webhook() && !s.Next.Webhook() && s.hidden[own]:
		return own
	}
	return s.base
}

func (s *survey) strandedManagers(o *object) []trait {
	var stranded []trait
	for _, entry := range o.managers {
		if !s.Next.Serves(entry.version) {
			stranded = append(stranded, trait{version: entry.version, manager: entry.manager})
		}
	}
	return stranded
}

// judge takes one object from the version at which it was read, and the one at
// which it is used today, to the one at which it will be used.
type judge struct {
	*survey
	object            *object
	manifest          *Manifest
	read, own, target string
	result            *result
}

func (j *judge) run(ctx context.Context) error {
	content := j.object.content()
	written, stored := []string{j.target}, []string{j.target}
	if !j.Next.Webhook() {
		written = append(written, j.Next.Storage())
		stored = append([]string{j.read}, written...)
	}
	if !j.Next.Webhook() && !j.Live.Webhook() {
		// Each read prunes an object by the schema of the version that it happens to be stored at.
		stored = slices.Concat([]string{j.read}, j.Live.Status.StoredVersions, written)
	}
	if j.manifest != nil {
		live := &unstructured.Unstructured{Object: j.object.whole()}
		merged, _ := predict.Content(j.kinds[j.target], live, j.manifest.Object, j.manifest.Apply)
		owned := predict.Intended(merged, live, j.manifest.Object, j.manifest.Apply)
		if status, ok := content["status"]; ok {
			owned["status"], merged["status"] = status, status
		}
		// It is written anew, so the version that it was stored at plays no part.
		if err := j.prune(owned, written...); err != nil {
			return err
		}
		if err := j.validate(ctx, merged, true); err != nil {
			return err
		}
		if j.checkMerge(); j.result.unmergeable != nil && j.isWritten() {
			j.result.unmergeable = nil
		}
		return nil
	}
	if err := j.prune(content, stored...); err != nil {
		return err
	}
	if source, err := j.Next.Schema(j.read); err == nil && j.read != j.target {
		source.Default(content)
	}
	if err := j.validate(ctx, content, j.read != j.target); err != nil {
		return err
	}
	j.checkMerge()
	return nil
}

// isWritten is false where a client-side apply has nothing to send, so that the object keeps its managers.
func (j *judge) isWritten() bool {
	live, manifest, options := &unstructured.Unstructured{Object: j.object.whole()}, j.manifest.Object, j.manifest.Apply
	if predict.IsServerSide(options) || predict.Updates(live.Object, manifest, options) {
		return true
	}
	return !predict.Unchanged(j.kinds[j.target], live, manifest, options)
}

// prune passes content through the new schemas of versions, and records the losses.
func (j *judge) prune(content map[string]any, versions ...string) error {
	for i, version := range versions {
		if j.Next.Version(version) == nil || slices.Contains(versions[:i], version) {
			continue
		}
		becomesStorage := version == j.Next.Storage() && version != j.Live.Storage()
		if version != j.read && !becomesStorage && j.manifest == nil && j.Live.Version(version) != nil && !j.losesWebhook() {
			// What this version cannot hold today is no loss of this sync's, unless a webhook converts it today.
			if err := j.pruneUnseen(content, version); err != nil {
				return err
			}
			continue
		}
		next, err := j.Next.Schema(version)
		if err != nil {
			return err
		}
		j.lose(version, next.PruneValues(content))
	}
	return nil
}

// pruneUnseen records what a version shows today and will not show, and leaves content alone.
func (j *judge) pruneUnseen(content map[string]any, version string) error {
	live, err := j.Live.Schema(version)
	if err != nil {
		return err
	}
	next, err := j.Next.Schema(version)
	if err != nil {
		return err
	}
	view := runtime.DeepCopyJSON(content)
	live.Prune(view)
	j.lose(version, next.PruneValues(view))
	return nil
}

func (j *judge) lose(version string, paths []string) {
	for _, path := range paths {
		lost := trait{version: version, field: anyItem(path)}
		if crd.InStatus(path) {
			j.result.status = append(j.result.status, lost)
		} else if !slices.ContainsFunc(j.result.lost, func(t trait) bool { return t.field == lost.field }) {
			j.result.lost = append(j.result.lost, lost)
		}
	}
}

// validate asks the old schema only about an object that the new one refuses.
func (j *judge) validate(ctx context.Context, content map[string]any, prune bool) error {
	faults, statusFaults, err := faultsOf(ctx, j.Next, j.target, content, prune)
	if err != nil || len(faults)+len(statusFaults) == 0 {
		return err
	}
	before, statusBefore, err := faultsOf(ctx, j.Live, j.own, j.object.content(), true)
	if err != nil {
		return err
	}
	j.result.status = append(j.result.status, traits(j.target, crd.Without(statusFaults, statusBefore))...)
	if len(before) == 0 {
		j.result.invalid = traits(j.target, faults)
	} else {
		j.result.alreadyInvalid = traits(j.target, faults)
	}
	return nil
}

func faultsOf(ctx context.Context, d *crd.Definition, version string, content map[string]any, prune bool) (faults, status field.ErrorList, err error) {
	s, err := d.Schema(version)
	if err != nil {
		return nil, nil, err
	}
	content["apiVersion"] = schema.GroupVersion{Group: d.Spec.Group, Version: version}.String()
	if prune {
		s.Prune(content)
	}
	s.Default(content)
	inStatus := func(e *field.Error) bool { return crd.InStatus(e.Field) }
	faults = s.Validate(ctx, content)
	if _, has := content["status"]; len(faults) == 0 || !has {
		return slices.DeleteFunc(faults, inStatus), nil, nil
	}
	// A fault in status keeps the CEL rules for the rest from running, and a
	// rule at the root may be about status.
	rest := maps.Clone(content)
	delete(rest, "status")
	alone := slices.DeleteFunc(s.Validate(ctx, rest), inStatus)
	if !slices.ContainsFunc(faults, inStatus) {
		alone = crd.Without(faults, crd.Without(faults, alone))
	}
	return alone, crd.Without(faults, alone), nil
}

func traits(version string, errs field.ErrorList) []trait {
	all := make([]trait, len(errs))
	for i, e := range errs {
		path, message := crd.Explain(e)
		all[i] = trait{version: version, field: anyItem(path), message: anyItem(message)}
	}
	return all
}

var index = regexp.MustCompile(`(\w)\[\d+\]`)

func anyItem(path string) string { return index.ReplaceAllString(path, "$1[*]") }
