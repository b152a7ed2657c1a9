package harness

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// Replica is one Pod of one of the chart's Deployments, run as a local process.
type Replica struct {
	// Process is the latest run.
	*Process
	// Address, HealthAddress and MetricsAddress are its listeners, and stay the same over restarts.
	Address, HealthAddress, MetricsAddress string

	sandbox *sandbox
	service *service
}

func (e *Env) newReplica(deployment *appsv1.Deployment, index int, service *service) (*Replica, error) {
	pod := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
	pod.Namespace, pod.Name = deployment.Namespace, fmt.Sprintf("%s-%d", deployment.Name, index)
	sandbox, err := e.newSandbox(pod)
	if err != nil {
		return nil, err
	}
	return &Replica{
		Address: e.FreeAddress(), HealthAddress: e.FreeAddress(), MetricsAddress: e.FreeAddress(),
		sandbox: sandbox, service: service,
	}, nil
}

// Start runs a replica that is not running, and sends it requests once it is ready.
func (r *Replica) Start(ctx context.Context, extraArgs ...string) error {
	// Every listener moves to loopback.
	var args []string
	for flag, address := range map[string]string{"--listen=": r.Address, "--health-listen=": r.HealthAddress, "--metrics-listen=": r.MetricsAddress} {
		if slices.ContainsFunc(r.sandbox.pod.Spec.Containers[0].Args, func(arg string) bool { return strings.HasPrefix(arg, flag) }) {
			args = append(args, flag+address)
		}
	}
	// The probe's path is the chart's, so that a wrong one fails here.
	probe := "http://" + r.HealthAddress + r.sandbox.pod.Spec.Containers[0].ReadinessProbe.HTTPGet.Path
	process, err := r.sandbox.start(ctx, append(args, extraArgs...)...)
	if err != nil {
		return err
	}
	r.Process = process
	if err := process.waitReady(ctx, answersOK(http.DefaultClient, probe)); err != nil {
		return err
	}
	r.service.setEndpoint(r.Address, true)
	return nil
}

// StartWith is Start with some variables, each as NAME=VALUE, in place of the Pod's own.
func (r *Replica) StartWith(ctx context.Context, variables ...string) error {
	r.sandbox.overrides = variables
	defer func() { r.sandbox.overrides = nil }()
	return r.Start(ctx)
}

// Terminate deletes the Pod: it gets no new connections, and SIGTERM.
func (r *Replica) Terminate() {
	r.service.setEndpoint(r.Address, false)
	r.Process.Terminate()
}

// Kill crashes the Pod.
func (r *Replica) Kill() {
	r.service.setEndpoint(r.Address, false)
	r.Process.Kill()
}

// Remount updates its mounted ConfigMaps and Secrets, as a kubelet does in time.
func (r *Replica) Remount(ctx context.Context) error { return r.sandbox.mount(ctx) }
