package compat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/glassgate/glassgate/compat/internal/builtin"
	"github.com/glassgate/glassgate/compat/internal/predict"
	"github.com/glassgate/glassgate/compat/internal/snapshot"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/cluster"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/policies"
)

// examineManifest gathers the facts about one manifest that need no dry run.
func (g *gatherer) examineManifest(ctx context.Context, it *item) error {
	gvk := it.object.GroupVersionKind()
	served := g.api.Kind(gvk.GroupKind())
	if at := slices.IndexFunc(served, func(r metav1.APIResource) bool { return r.Version == gvk.Version }); at >= 0 {
		it.resource = cluster.ResourceOf(served[at])
	}
	if s := g.kinds[gvk.GroupKind()]; s != nil {
		g.place(it, cmp.Or(s.next, s.live).Spec.Scope == apiextensionsv1.NamespaceScoped)
		return g.examineCustomResource(ctx, it, s)
	}
	g.place(it, len(served) == 0 || served[0].Namespaced)
	for _, resource := range served {
		it.facts.ServedAs = append(it.facts.ServedAs, cluster.ResourceOf(resource).GroupVersion().String())
	}
	slices.Sort(it.facts.ServedAs)
	it.facts.Deprecation = builtin.Deprecation(gvk)
	it.facts.Served = !it.resource.Empty() || g.bringsAPIService(gvk.GroupVersion())
	if err := g.api.Unavailable(gvk.GroupVersion()); err != nil && !it.facts.Served {
		return g.noteUnavailable(it, err)
	}
	if g.Offline && !it.facts.Served && !kind.IsBuiltIn(gvk.Group) {
		it.facts.Served = true
		it.doubt("Its CRD is not among the manifests, so it was not validated.", "Add the CRD with another -f, or check against a snapshot.")
	}
	if it.resource.Empty() {
		return nil
	}
	g.decode(it)
	return g.compareWithLive(ctx, it)
}

func (it *item) doubt(message, fix string) {
	it.facts.Unproven = append(it.facts.Unproven, policies.Doubt{Message: message, Fix: fix})
}

func (g *gatherer) noteUnavailable(it *item, err error) error {
	if g.Snapshot == "" {
		return fmt.Errorf("cannot tell whether %s is served: %w", it.facts.ID, err)
	}
	it.facts.Served = true
	it.doubt("Its API was down when the snapshot was taken, so it is unknown whether it is served.", "Take a new snapshot.")
	return nil
}

// decode finds what a built-in kind's type has no room for. A cluster that is newer than the gate may have.
func (g *gatherer) decode(it *item) {
	if g.api.Version != nil && g.api.Version.Minor() > kind.Release.Minor() {
		return
	}
	k := kind.Of(it.object.GroupVersionKind())
	sent, misfit := predict.Merge(k, nil, it.object, it.facts.Apply)
	unknown, wrong := k.Decode(sent)
	switch {
	case wrong != nil:
		it.facts.Invalid = problemsOf(field.ErrorList{wrong})
	case unknown != nil && !predict.RefusesUnknownFields(it.facts.Apply):
		it.facts.DroppedFields = unknown
	default:
		it.facts.UnknownFields = unknown
		it.noteMisfit(misfit)
	}
}

// noteMisfit leaves out what another fact blocks already.
func (it *item) noteMisfit(misfit *apply.Misfit) {
	isKnown := it.facts.Invalid != nil || it.facts.UnknownFields != nil && !it.facts.Apply.SkipValidation
	if misfit == nil || misfit.InManifest && isKnown {
		return
	}
	where := "the object, at "
	if misfit.InManifest {
		where = "the manifest, at "
	}
	it.facts.Unmergeable = []policies.Problem{{Field: misfit.Field, Message: misfit.Message + " (in " + where + misfit.APIVersion + ")"}}
}

// compareWithLive looks for changes to a built-in kind's immutable fields.
func (g *gatherer) compareWithLive(ctx context.Context, it *item) error {
	if it.facts.Apply.Hook || !builtin.HasImmutableFields(it.object.GroupVersionKind().GroupKind()) {
		return nil
	}
	if err := g.readLive(ctx, it, it.resource, builtin.LikelyImmutable(it.object)); err != nil || it.live == nil {
		return err
	}
	if predict.RecreatesIfRefused(it.object, it.facts.Apply) && !it.facts.Apply.Force {
		return nil
	}
	var mutated []string
	it.facts.Immutable, mutated = builtin.Immutable(it.live, it.object, it.facts.Apply, g.api.Version)
	if mutated != nil {
		it.doubt("Admission seems to have set immutable fields. Unless it does the same again, the sync is refused: "+strings.Join(mutated, ", "),
			"Let the gate make dry runs, which show whether admission does that again.")
	}
	if g.Snapshot != "" && it.object.GetKind() == "Secret" && it.live.Object["immutable"] == true {
		it.doubt("The live Secret is immutable, and a snapshot has no values to compare it with.", "If its values change, give it a new name.")
	}
	return nil
}

// place gives the object the namespace that applying it would.
func (g *gatherer) place(it *item, namespaced bool) {
	if namespaced {
		it.object.SetNamespace(cmp.Or(it.object.GetNamespace(), g.Namespace, metav1.NamespaceDefault))
	} else {
		it.object.SetNamespace("")
	}
	it.facts.Reference = referenceTo(it.object)
	it.facts.ID = it.facts.Reference.ID()
	it.facts.AnnotationBytes = predict.AnnotationBytes(it.object, it.facts.Apply)
}

func (g *gatherer) bringsAPIService(gv schema.GroupVersion) bool {
	return slices.ContainsFunc(g.Manifests, func(m Manifest) bool {
		return m.Object.GetKind() == "APIService" && m.Object.GetName() == gv.Version+"."+gv.Group
	})
}

// readLive fetches the live object. Not being allowed to is a fact, if it matters.
// That a snapshot lacks it always is.
func (g *gatherer) readLive(ctx context.Context, it *item, resource schema.GroupVersionResource, matters bool) (err error) {
	it.live, err = g.reader.Get(ctx, resource, it.facts.Namespace, it.object.GetName())
	it.isRead = err == nil
	switch {
	case errors.Is(err, snapshot.ErrLacking):
		it.doubt("It was not compared with its live object: "+err.Error()+".", "Check it against the cluster, or take the snapshot with more rights.")
	case apierrors.IsForbidden(err) && matters:
		it.facts.Unreadable = resource.GroupResource().String()
	case err != nil && !apierrors.IsForbidden(err) && !isConversionFailure(err) && !stranded.MatchString(err.Error()):
		return fmt.Errorf("%s: %w", it.facts.ID, err)
	}
	return nil
}

func (g *gatherer) examineCustomResource(ctx context.Context, it *item, s *crdState) error {
	if s.next == nil {
		return nil
	}
	for _, version := range s.next.Served() {
		it.facts.ServedAs = append(it.facts.ServedAs, s.next.Spec.Group+"/"+version)
	}
	version := it.object.GroupVersionKind().Version
	if it.facts.Served = s.next.Serves(version); !it.facts.Served {
		return nil
	}
	if v := s.next.Version(version); v.Deprecated {
		it.facts.Deprecation = &policies.Deprecation{Warning: ptr.Deref(v.DeprecationWarning, "")}
		if preferred := s.next.Version(s.next.Preferred()); !preferred.Deprecated {
			it.facts.Deprecation.Replacement = s.next.Spec.Group + "/" + preferred.Name
		}
	}
	if s.next != s.live && !s.comesBefore(it) {
		if it.facts.BeforeItsCRD = s.live == nil || !s.live.Serves(version); it.facts.BeforeItsCRD {
			return nil
		}
		s = unchanged(s.live)
	}
	return g.validateCustomResource(ctx, it, s, version)
}
