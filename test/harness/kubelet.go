package harness

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// hookRunner takes the kubelet's place for Pods whose command is the gate: it
// runs them as local processes, and reports their status. All others stay Pending.
type hookRunner struct {
	env *Env

	mu       sync.Mutex
	stops    map[types.UID]context.CancelFunc
	finished []HookRun
}

// HookRun is one finished run of the gate in a Pod.
type HookRun struct {
	// Pod is the Pod's name.
	Pod      string
	ExitCode int
	// Log is what `kubectl logs` would show, and Message is the termination message.
	Log, Message string

	namespace string
}

// HookRuns returns the finished runs in a namespace, oldest first. They are kept after their Pods are gone.
func (a *ArgoCD) HookRuns(namespace string) []HookRun {
	a.hooks.mu.Lock()
	defer a.hooks.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.hooks.finished), func(run HookRun) bool { return run.namespace != namespace })
}

func (e *Env) runHooks() (*hookRunner, error) {
	clientset, err := kubernetes.NewForConfig(e.Config)
	if err != nil {
		return nil, err
	}
	runner := &hookRunner{env: e, stops: map[types.UID]context.CancelFunc{}}
	informer := informers.NewSharedInformerFactory(clientset, 0).Core().V1().Pods().Informer()
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: runner.added, DeleteFunc: runner.deleted}); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(e.life)
	e.onStop(stop)
	go informer.RunWithContext(ctx)
	return runner, nil
}

func (r *hookRunner) added(object any) {
	pod := object.(*corev1.Pod).DeepCopy()
	if command := pod.Spec.Containers[0].Command; len(command) == 0 || command[0] != "glassgate-compat" {
		return
	}
	deadline := time.Duration(*cmp.Or(pod.Spec.ActiveDeadlineSeconds, new(int64(3600)))) * time.Second
	ctx, stop := context.WithTimeout(r.env.life, deadline)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stops[pod.UID] = stop
	go func() {
		defer stop()
		r.run(ctx, pod)
	}()
}

func (r *hookRunner) deleted(object any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if pod, ok := object.(*corev1.Pod); ok && r.stops[pod.UID] != nil {
		r.stops[pod.UID]()
	}
}

func (r *hookRunner) run(ctx context.Context, pod *corev1.Pod) {
	run, err := r.execute(ctx, pod)
	if err != nil {
		run = HookRun{ExitCode: 128, Message: err.Error()}
	}
	run.Pod, run.namespace = pod.Name, pod.Namespace
	r.mu.Lock()
	r.finished = append(r.finished, run)
	r.mu.Unlock()

	phase, reason := corev1.PodSucceeded, "Completed"
	if run.ExitCode != 0 {
		phase, reason = corev1.PodFailed, "Error"
	}
	r.report(pod, phase, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode: int32(run.ExitCode), Reason: reason, Message: run.Message, FinishedAt: metav1.Now(),
	}})
}

func (r *hookRunner) execute(ctx context.Context, pod *corev1.Pod) (HookRun, error) {
	sandbox, err := r.env.newSandbox(pod)
	if err != nil {
		return HookRun{}, err
	}
	container := pod.Spec.Containers[0]
	messagePath := filepath.Join(sandbox.root, container.TerminationMessagePath)
	if err := WriteFiles(sandbox.root, map[string]string{container.TerminationMessagePath: ""}); err != nil {
		return HookRun{}, err
	}
	process, err := sandbox.start(ctx)
	if err != nil {
		return HookRun{}, err
	}
	defer context.AfterFunc(ctx, process.Kill)()
	r.report(pod, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}})

	run := HookRun{ExitCode: process.ExitCode(), Log: process.Log()}
	message, err := os.ReadFile(messagePath)
	// The limits are the kubelet's.
	run.Message = tail(string(message), 4096)
	if run.Message == "" && run.ExitCode != 0 && container.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		lines := strings.SplitAfter(run.Log, "\n")
		run.Message = tail(strings.Join(lines[max(0, len(lines)-80):], ""), 2048)
	}
	return run, err
}

func tail(text string, limit int) string { return text[max(0, len(text)-limit):] }

func (r *hookRunner) report(pod *corev1.Pod, phase corev1.PodPhase, state corev1.ContainerState) {
	_ = Poll(r.env.life, func(ctx context.Context) error {
		var current corev1.Pod
		// A hook's name is used again by the next sync, whose Pod is not this one.
		if err := r.env.Client.Get(ctx, client.ObjectKeyFromObject(pod), &current); err != nil || current.UID != pod.UID {
			return client.IgnoreNotFound(err)
		}
		container := pod.Spec.Containers[0]
		current.Status.Phase = phase
		current.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: container.Name, Image: container.Image, State: state}}
		return r.env.Client.Status().Update(ctx, &current)
	})
}
