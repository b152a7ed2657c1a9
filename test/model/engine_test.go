package model

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/test/harness"
)

// A method is how an engine writes a manifest.
type method string

const (
	clientSide method = "client-side apply"
	serverSide method = "server-side apply"
	replace    method = "replace"
	recreate   method = "forced recreation"
	reconcile  method = "kustomize-controller's reconcile"
)

var methods = []method{clientSide, serverSide, replace, recreate, reconcile}

// manifest is the object as Git has it.
func (s *sequence) manifest() *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: parse(s.subject.fixed)}
	object.SetGroupVersionKind(s.subject.kind)
	object.SetNamespace(s.ref.Namespace)
	object.SetName(s.ref.Name)
	for _, setting := range s.subject.settings {
		setting.set(object, s.git[setting].content)
	}
	return object
}

func (s *sequence) engineClient() client.Client {
	if s.method == reconcile {
		return client.WithFieldOwner(s.flux.Client, s.manager())
	}
	return client.WithFieldOwner(s.engine.Client, s.manager())
}

func (s *sequence) manager() string {
	if s.method == reconcile {
		return gitops.KustomizeManager
	}
	return gitops.ArgoCDManager
}

// bystander makes dry runs that the hold leaves alone, even under Flux's field manager.
func (s *sequence) bystander() client.Client {
	return client.NewDryRunClient(client.WithFieldOwner(s.Client, s.manager()))
}

// reconcile writes only if a dry run shows a difference.
func (s *sequence) reconcile() (*unstructured.Unstructured, error) {
	tried, err := s.update(client.NewDryRunClient(s.engineClient()), serverSide)
	if err != nil || field.Equal(field.Declared(tried.Object), field.Declared(s.live.Object)) {
		return s.live.DeepCopy(), err
	}
	return s.update(s.engineClient(), serverSide)
}

// deploy is the first sync.
func (s *sequence) deploy() error {
	defer s.takeTurn()()
	object := s.manifest()
	switch s.method {
	case serverSide, reconcile:
		return s.engineClient().Apply(s.ctx, client.ApplyConfigurationFromUnstructured(object))
	case clientSide:
		return s.engineClient().Create(s.ctx, withLastApplied(object))
	}
	return s.engineClient().Create(s.ctx, object)
}

// write syncs the object, and returns what was stored.
func (s *sequence) write() (*unstructured.Unstructured, error) {
	if s.method == reconcile {
		return s.reconcile()
	}
	if s.method != recreate {
		return s.update(s.engineClient(), s.method)
	}
	if err := s.engineClient().Delete(s.ctx, s.manifest()); err != nil {
		return nil, err
	}
	object := s.manifest()
	return object, s.engineClient().Create(s.ctx, object)
}

// unheld returns what a sync would store without glassgate.
func (s *sequence) unheld() (*unstructured.Unstructured, error) {
	return s.update(s.bystander(), s.method)
}

// declared returns Git's version, with the API server's defaults and spellings.
func (s *sequence) declared() (*unstructured.Unstructured, error) {
	return s.update(s.bystander(), replace)
}

func (s *sequence) update(engine client.Client, how method) (*unstructured.Unstructured, error) {
	object := s.manifest()
	switch how {
	case serverSide, reconcile:
		return object, engine.Apply(s.ctx, client.ApplyConfigurationFromUnstructured(object), client.ForceOwnership)
	case clientSide:
		return object, engine.Patch(s.ctx, object, s.threeWayPatch(withLastApplied(object)))
	}
	return object, s.put(engine, object)
}

// put replaces the object. Only a custom resource has to name its version, and
// the version of a Deployment moves whenever its controller writes the status.
func (s *sequence) put(as client.Client, object *unstructured.Unstructured) error {
	object.SetResourceVersion("")
	if !harness.Scheme.Recognizes(s.subject.kind) {
		object.SetResourceVersion(s.live.GetResourceVersion())
	}
	return as.Update(s.ctx, object)
}

func withLastApplied(object *unstructured.Unstructured) *unstructured.Unstructured {
	object.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(must(object.MarshalJSON()))})
	return object
}

// threeWayPatch is the patch that kubectl apply sends.
func (s *sequence) threeWayPatch(object *unstructured.Unstructured) client.Patch {
	last := []byte(s.live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	wanted, live := must(object.MarshalJSON()), must(s.live.MarshalJSON())
	if !harness.Scheme.Recognizes(s.subject.kind) {
		return client.RawPatch(types.MergePatchType, must(jsonmergepatch.CreateThreeWayJSONMergePatch(last, wanted, live)))
	}
	keys := must(strategicpatch.NewPatchMetaFromStruct(must(harness.Scheme.New(s.subject.kind))))
	return client.RawPatch(types.StrategicMergePatchType, must(strategicpatch.CreateThreeWayMergePatch(last, wanted, live, keys, true)))
}
