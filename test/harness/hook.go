package harness

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// HookNamespace is where the shipped hook runs by default.
const HookNamespace = "glassgate-hooks"

// SetUpHooks prepares a namespace for hooks as docs/reference/argocd.md says: it installs
// the setup chart with Helm, and stores the token. Calling it again upgrades the chart.
func (e *Env) SetUpHooks(ctx context.Context, namespace, token string, values map[string]any) error {
	// A hook that runs before its program is built would spend its deadline waiting.
	if _, err := e.Build(ctx, "glassgate-compat"); err != nil {
		return err
	}
	if err := e.ApplyYAML(ctx, "", "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: "+namespace+
		"\n  labels: {pod-security.kubernetes.io/enforce: restricted}\n"); err != nil {
		return err
	}
	if err := e.ApplySecret(ctx, namespace, "glassgate-compat", map[string]string{"token": token}); err != nil {
		return err
	}
	args := []string{"upgrade", "--install", "glassgate-hook-setup", e.Path("manifests", "hook", "setup"), "--namespace", namespace}
	if _, set := values["argocd"]; !set {
		args = append(args, "--set", "argocd.url="+e.ArgoCD.URL)
	}
	_, err := e.helmWithValues(ctx, values, args...)
	return err
}

// HookFiles returns what to commit to a plain folder so that an Application has
// the hook. Values are those of manifests/hook/job, and may be nil.
func (e *Env) HookFiles(ctx context.Context, application, folder string, values map[string]any) (map[string]string, error) {
	rendered, err := e.helmWithValues(ctx, values, "template", e.Path("manifests", "hook", "job"), "--set-string", "application="+application)
	return map[string]string{folder + "/glassgate-hook.yaml": rendered}, err
}

// AddHook is HookFiles, after setting up HookNamespace once. From then on it
// does the platform team's part too: it upgrades the setup chart whenever a CRD
// of a new API group appears, so that the hook may read its objects.
func (e *Env) AddHook(ctx context.Context, application, folder string, values map[string]any) (map[string]string, error) {
	prepare, _ := e.built.LoadOrStore(HookNamespace, sync.OnceValue(func() error { return e.keepHooksSetUp() }))
	if err := prepare.(func() error)(); err != nil {
		return nil, err
	}
	return e.HookFiles(ctx, application, folder, values)
}

func (e *Env) keepHooksSetUp() error {
	ctx, stop := context.WithCancel(e.life)
	e.onStop(stop)
	if err := e.SetUpHooks(ctx, HookNamespace, e.ArgoCD.GateToken, nil); err != nil {
		return err
	}
	client, err := metadata.NewForConfig(e.Config)
	if err != nil {
		return err
	}
	crds := apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	informer := metadatainformer.NewSharedInformerFactory(client, 0).ForResource(crds).Informer()
	groups, stale := []string{v1alpha1.GroupVersion.Group}, make(chan struct{}, 1)
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
		if _, group, _ := strings.Cut(object.(metav1.Object).GetName(), "."); !slices.Contains(groups, group) {
			groups = append(groups, group)
			select {
			case stale <- struct{}{}:
			default:
			}
		}
	}}); err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-stale:
				_ = Poll(ctx, func(ctx context.Context) error { return e.SetUpHooks(ctx, HookNamespace, e.ArgoCD.GateToken, nil) })
			}
		}
	}()
	return nil
}

// HookRunsOf returns the finished runs of an Application's hooks in HookNamespace, oldest first.
func (a *ArgoCD) HookRunsOf(application string) []HookRun {
	prefix := "gate-" + strings.NewReplacer("/", "-", ".", "-").Replace(application) + "-"
	return slices.DeleteFunc(a.HookRuns(HookNamespace), func(run HookRun) bool { return !strings.HasPrefix(run.Pod, prefix) })
}

func (e *Env) helmWithValues(ctx context.Context, values map[string]any, args ...string) (string, error) {
	file, err := os.CreateTemp(e.Dir, "values-*.json")
	if err != nil {
		return "", err
	}
	defer file.Close()
	if values != nil {
		if err := json.NewEncoder(file).Encode(values); err != nil {
			return "", err
		}
	}
	cmd, err := e.Command(ctx, "helm", append(args, "--values", file.Name())...)
	if err != nil {
		return "", err
	}
	return output(cmd)
}
