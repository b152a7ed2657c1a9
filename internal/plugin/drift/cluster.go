package drift

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// Cluster reads the live side. It only reads, and asks nothing twice.
type Cluster struct {
	// Redactor says which values a difference may not have.
	Redactor field.Redactor

	typed   kubernetes.Interface
	dynamic dynamic.Interface
	kinds   *kind.Catalog
	// home is glassgate's namespace, which has the debts of cluster-scoped objects.
	home string

	resources   memo[*metav1.APIResourceList]
	autoscalers memo[*autoscalingv2.HorizontalPodAutoscalerList]
}

// Connect checks that the cluster answers.
func Connect(ctx context.Context, config *rest.Config, home string) (*Cluster, error) {
	c := &Cluster{home: home}
	var err error
	if c.typed, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if c.dynamic, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	if c.kinds, err = kind.NewCatalog(config); err != nil {
		return nil, err
	}
	if _, err := c.discover(ctx, schema.GroupVersion{Version: "v1"}); err != nil {
		return nil, fmt.Errorf("reaching the cluster: %w", err)
	}
	return c, nil
}

// memo remembers answers, and errors too.
type memo[T any] struct{ calls sync.Map }

func (m *memo[T]) get(key string, call func() (T, error)) (T, error) {
	once, _ := m.calls.LoadOrStore(key, sync.OnceValues(call))
	return once.(func() (T, error))()
}

func (c *Cluster) getJSON(ctx context.Context, into any, path ...string) error {
	result := c.typed.Discovery().RESTClient().Get().AbsPath(path...).SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return kjson.Unmarshal(body, into)
}

func pathOf(version schema.GroupVersion) string {
	if version.Group == "" {
		return "api/" + version.Version
	}
	return "apis/" + version.String()
}

func (c *Cluster) discover(ctx context.Context, version schema.GroupVersion) (*metav1.APIResourceList, error) {
	return c.resources.get(version.String(), func() (*metav1.APIResourceList, error) {
		list := &metav1.APIResourceList{}
		return list, c.getJSON(ctx, list, pathOf(version))
	})
}

// resource returns nil for a kind that is not served. A group that fails to answer is an error.
func (c *Cluster) resource(ctx context.Context, gvk schema.GroupVersionKind) (*metav1.APIResource, error) {
	list, err := c.discover(ctx, gvk.GroupVersion())
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("asking what %s serves: %w", gvk.GroupVersion(), err)
	}
	for i, resource := range list.APIResources {
		if resource.Kind == gvk.Kind && !strings.Contains(resource.Name, "/") {
			return &list.APIResources[i], nil
		}
	}
	return nil, nil
}

// autoscaler returns the name of the HPA that scales an object, or "".
func (c *Cluster) autoscaler(ctx context.Context, object v1alpha1.ObjectReference) (string, error) {
	list, err := c.autoscalers.get(object.Namespace, func() (*autoscalingv2.HorizontalPodAutoscalerList, error) {
		return c.typed.AutoscalingV2().HorizontalPodAutoscalers(object.Namespace).List(ctx, metav1.ListOptions{})
	})
	if err != nil {
		return "", fmt.Errorf("asking whether an HPA sets spec.replicas: %w", err)
	}
	i := slices.IndexFunc(list.Items, func(hpa autoscalingv2.HorizontalPodAutoscaler) bool {
		target := hpa.Spec.ScaleTargetRef
		group := schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).Group
		return target.Kind == object.Kind && target.Name == object.Name && (group == object.APIGroup || target.APIVersion == "")
	})
	if i < 0 {
		return "", nil
	}
	return list.Items[i].Name, nil
}

// debt returns nil if the object has none, or glassgate is not installed.
func (c *Cluster) debt(ctx context.Context, object v1alpha1.ObjectReference) (*v1alpha1.Debt, error) {
	if resource, err := c.resource(ctx, v1alpha1.GroupVersion.WithKind("Debt")); resource == nil {
		return nil, err
	}
	debt := &v1alpha1.Debt{}
	err := c.getJSON(ctx, debt, pathOf(v1alpha1.GroupVersion), "namespaces", cmp.Or(object.Namespace, c.home), "debts", object.DebtName())
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return debt, err
}
