package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

// Head is an Application with what its next reconcile would apply.
type Head struct {
	gitops.Head

	// Unrendered says, for each object that is left out, why.
	Unrendered map[v1alpha1.ObjectReference]string
	// Prune and Force are the Application's own.
	Prune, Force bool
}

// Head renders an Application from the artifact that source-controller has made for it. It reads no Secret.
func (e *Engine) Head(ctx context.Context, ref v1alpha1.ApplicationReference, cluster render.Cluster) (*Head, error) {
	o, err := e.get(ctx, ref)
	if err != nil {
		return nil, err
	}
	renderer := &render.Renderer{}
	defer func() { _ = renderer.Close() }()
	objects, err := e.render(ctx, renderer, o, cluster)
	if err != nil {
		return nil, fmt.Errorf("the %s cannot be rendered: %w", gitops.Title(ref), err)
	}
	head := &Head{Unrendered: map[v1alpha1.ObjectReference]string{}, Prune: o.Has("spec", "prune") || ref.Kind == gitops.KindHelmRelease, Force: o.Has("spec", "force")}
	head.Application = applicationOf(o)
	var all []*unstructured.Unstructured
	for _, object := range objects {
		manifest := withLabelsOf(ref, object.DeepCopy())
		if all = append(all, manifest); whyUnrendered(object) == "" {
			head.Rendered = append(head.Rendered, manifest)
		} else {
			head.Unrendered[gitops.NewManifests(nil, head.Namespace).Reference(manifest)] = whyUnrendered(object)
		}
	}
	declared := gitops.NewManifests(all, head.Namespace)
	for i, member := range head.Inventory {
		// A name can have a variable too, and a chart's CRDs are not rendered.
		mayBeHidden := len(head.Unrendered) > 0 || ref.Kind == gitops.KindHelmRelease && member.Object.Kind == "CustomResourceDefinition"
		head.Inventory[i].Dropped = declared.Find(member.Object) == nil && !mayBeHidden
	}
	return head, nil
}

// LeftOut lists the objects of Unrendered in order.
func (h *Head) LeftOut() []v1alpha1.ObjectReference {
	return slices.SortedFunc(maps.Keys(h.Unrendered), func(a, b v1alpha1.ObjectReference) int { return strings.Compare(a.String(), b.String()) })
}

// Sync is the next reconcile.
func (h *Head) Sync() *gitops.Sync {
	next := &gitops.Sync{Application: h.Application, Automated: true, Prune: h.Prune, Force: h.Force, Rendered: h.Rendered}
	if next.Manager, next.Options = gitops.KustomizeManager, []string{"ServerSideApply=true"}; h.Ref.Kind == gitops.KindHelmRelease {
		next.Manager = gitops.HelmManager
	}
	for _, member := range h.Inventory {
		var live metav1.PartialObjectMetadata
		live.SetGroupVersionKind(member.Object.GroupVersionKind())
		live.Namespace, live.Name = member.Object.Namespace, member.Object.Name
		next.Live = append(next.Live, live)
	}
	return next
}

func whyUnrendered(o render.Object) string {
	switch {
	case o.Object["sops"] != nil:
		return "it is encrypted"
	case o.HasUnknownVariables:
		return "it has a variable that a Secret may set"
	}
	return ""
}

func withLabelsOf(ref v1alpha1.ApplicationReference, manifest *unstructured.Unstructured) *unstructured.Unstructured {
	group := gitops.FluxResources[ref.Kind].Group
	labels := map[string]string{group + "/name": ref.Name, group + "/namespace": ref.Namespace}
	maps.Copy(labels, manifest.GetLabels())
	manifest.SetLabels(labels)
	return manifest
}

func (e *Engine) render(ctx context.Context, renderer *render.Renderer, o gitops.FluxOwner, cluster render.Cluster) ([]render.Object, error) {
	application, isChart := applicationOf(o), o.GetKind() == gitops.KindHelmRelease
	spec, _, _ := unstructured.NestedMap(o.Object, "spec")
	field.Remove(spec, field.Keys("chart", "spec", "valuesFiles")) // The artifact has them merged in.
	own := gitops.Source{Path: o.Text("spec", "path"), Flux: &gitops.FluxSource{Kind: o.GetKind(), Spec: spec, Namespace: o.GetNamespace()}}
	source := writeback.SourceOf(&application, own, "")
	if source.Cluster = cluster; isChart && source.Secrets() != nil {
		return nil, fmt.Errorf("it takes values from the Secret %s", strings.Join(source.Secrets(), ", "))
	}
	if err := source.Flux.ReadConfigMaps(ctx, e.readConfigMap); err != nil {
		return nil, err
	}
	archive, err := e.artifact(ctx, o)
	if err != nil {
		return nil, err
	}
	root, err := renderer.Unpack(archive, isChart)
	if err != nil {
		return nil, err
	}
	w := render.Workspace{Roots: map[string]string{"": root}}
	if source, err = source.Resolve(w); err != nil {
		return nil, err
	}
	rendering, err := renderer.Render(ctx, w, source)
	return rendering.Objects, err
}

func (e *Engine) readConfigMap(ctx context.Context, namespace, name string) (map[string]string, error) {
	found, err := e.core.ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return found.Data, err
}

// artifactResources has the resource of each kind that has an artifact.
var artifactResources = map[string]string{
	"GitRepository": "gitrepositories", "OCIRepository": "ocirepositories", "Bucket": "buckets", "HelmChart": "helmcharts", "ExternalArtifact": "externalartifacts",
}

func (e *Engine) artifact(ctx context.Context, o gitops.FluxOwner) ([]byte, error) {
	named := func(key string) string {
		return cmp.Or(o.Text("spec", "sourceRef", key), o.Text("spec", "chartRef", key))
	}
	kind, namespace, name := named("kind"), cmp.Or(named("namespace"), o.GetNamespace()), named("name")
	if kind == "" {
		kind = "HelmChart"
		namespace, name, _ = strings.Cut(o.Text("status", "helmChart"), "/")
	}
	object, err := e.client.Resource(sourceAPI.WithResource(artifactResources[kind])).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading its %s: %w", kind, err)
	}
	address, err := url.Parse(origin{Unstructured: object}.Text("status", "artifact", "url"))
	if err != nil || address.Host == "" {
		return nil, errors.New("its " + kind + " has no artifact yet")
	}
	// From outside the cluster, only the API server reaches a Service.
	if parts := strings.Split(address.Hostname(), "."); len(parts) > 2 && parts[2] == "svc" {
		archive, err := e.core.Services(parts[1]).ProxyGet("http", parts[0], cmp.Or(address.Port(), "80"), address.Path, nil).DoRaw(ctx)
		if err != nil {
			return nil, fmt.Errorf("fetching its artifact, which takes the right to get services/proxy in %s, and a NetworkPolicy that lets the API server in: %w", parts[1], err)
		}
		return archive, nil
	}
	return render.Download(ctx, address.String())
}
