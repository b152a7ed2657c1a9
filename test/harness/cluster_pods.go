package harness

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const componentLabel = "app.kubernetes.io/component"

// Running returns the running Pods of a component, such as webhook.
func (c *Cluster) Running(component string) []*Replica {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(c.pods)), func(replica *Replica) bool {
		return replica.sandbox.pod.Labels[componentLabel] != component
	})
}

// runPods starts the Pods that are new, and ends those that are gone. One that crashes is not started again.
func (c *Cluster) runPods(ctx context.Context) error {
	var pods corev1.PodList
	if err := c.Client.List(ctx, &pods, client.InNamespace(SystemNamespace), client.HasLabels{componentLabel}); err != nil {
		return err
	}
	c.mu.Lock()
	maps.DeleteFunc(c.pods, func(uid types.UID, replica *Replica) bool {
		gone := !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.UID == uid })
		if gone {
			go replica.Terminate()
		}
		return gone
	})
	c.mu.Unlock()
	var errs error
	for _, pod := range pods.Items {
		if pod.Status.Phase == corev1.PodPending {
			errs = errors.Join(errs, c.runPod(ctx, &pod))
		}
	}
	return errs
}

func (c *Cluster) runPod(ctx context.Context, pod *corev1.Pod) error {
	sandbox, err := c.newSandbox(pod)
	if err != nil {
		return err
	}
	// As under a kubelet, a Pod waits until all that it mounts exists.
	if err := sandbox.mount(ctx); err != nil {
		return err
	}
	replica := &Replica{
		Address: c.FreeAddress(), HealthAddress: c.FreeAddress(), MetricsAddress: c.FreeAddress(),
		sandbox: sandbox, service: c.route("glassgate-" + pod.Labels[componentLabel]),
	}
	if err := replica.Start(ctx); err != nil {
		return err
	}
	c.mu.Lock()
	c.pods[pod.UID] = replica
	c.mu.Unlock()
	ready := pod.DeepCopy()
	ready.Status.Phase = corev1.PodRunning
	ready.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
	return client.IgnoreNotFound(c.Client.Status().Patch(ctx, ready, client.MergeFrom(pod)))
}
