package harness

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// newSandbox prepares a Pod's one container to run as a local process.
func (e *Env) newSandbox(pod *corev1.Pod) (*sandbox, error) {
	if len(pod.Spec.Containers) != 1 || len(pod.Spec.InitContainers) > 0 || len(pod.Spec.Containers[0].Command) == 0 {
		return nil, fmt.Errorf("the Pod %s must have one container with a command: the harness has no images", pod.Name)
	}
	root, err := os.MkdirTemp(e.Dir, "pod-")
	return &sandbox{env: e, pod: pod, root: root}, err
}

// start runs the container's command with its arguments, environment, mounted
// files and service account. extraArgs follow its own.
func (s *sandbox) start(ctx context.Context, extraArgs ...string) (*Process, error) {
	container := s.pod.Spec.Containers[0]
	if err := s.mount(ctx); err != nil {
		return nil, err
	}
	variables, err := s.variables(ctx)
	if err != nil {
		return nil, err
	}
	account, err := s.env.serviceAccount(ctx, s.pod.Namespace, cmp.Or(s.pod.Spec.ServiceAccountName, "default"))
	if err != nil {
		return nil, err
	}
	path, err := s.env.resolve(ctx, container.Command[0])
	if err != nil {
		return nil, err
	}
	var args []string
	for _, arg := range slices.Concat(container.Command[1:], container.Args) {
		args = append(args, s.localize(expand(arg, variables)))
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), path, append(args, extraArgs...)...)
	cmd.Dir = s.root
	cmd.Env = []string{"KUBECONFIG=" + account.Kubeconfig, "HOSTNAME=" + s.pod.Name}
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+s.localize(value))
	}
	cmd.Env = append(cmd.Env, s.overrides...)
	return s.env.StartProcess(s.pod.Name, cmd)
}

func (s *sandbox) variables(ctx context.Context) (map[string]string, error) {
	container := s.pod.Spec.Containers[0]
	variables := map[string]string{}
	for _, from := range container.EnvFrom {
		var data map[string]string
		var err error
		if from.SecretRef != nil {
			data, err = s.secret(ctx, from.SecretRef.Name, from.SecretRef.Optional)
		} else {
			data, err = s.configMap(ctx, from.ConfigMapRef.Name, from.ConfigMapRef.Optional)
		}
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			variables[from.Prefix+key] = value
		}
	}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			variables[variable.Name] = expand(variable.Value, variables)
			continue
		}
		found, err := s.valueFrom(ctx, variable.Name, variable.ValueFrom)
		if err != nil {
			return nil, fmt.Errorf("setting %s: %w", variable.Name, err)
		}
		maps.Copy(variables, found)
	}
	return variables, nil
}

// valueFrom returns the one variable, or none where an optional key is missing.
func (s *sandbox) valueFrom(ctx context.Context, name string, source *corev1.EnvVarSource) (map[string]string, error) {
	var (
		data     map[string]string
		key      string
		optional *bool
		err      error
	)
	switch {
	case source.FieldRef != nil:
		return map[string]string{name: s.field(source.FieldRef.FieldPath)}, nil
	case source.SecretKeyRef != nil:
		key, optional = source.SecretKeyRef.Key, source.SecretKeyRef.Optional
		data, err = s.secret(ctx, source.SecretKeyRef.Name, optional)
	case source.ConfigMapKeyRef != nil:
		key, optional = source.ConfigMapKeyRef.Key, source.ConfigMapKeyRef.Optional
		data, err = s.configMap(ctx, source.ConfigMapKeyRef.Name, optional)
	default:
		// A local process has no resource limits to be told of.
		optional = new(true)
	}
	found := selected(data, []corev1.KeyToPath{{Key: key, Path: name}})
	if err == nil && len(found) == 0 && (optional == nil || !*optional) {
		err = fmt.Errorf("there is no key %s", key)
	}
	return found, err
}

// field answers the downward API.
func (s *sandbox) field(path string) string {
	path, key, _ := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	return map[string]string{
		"metadata.name":           s.pod.Name,
		"metadata.namespace":      s.pod.Namespace,
		"metadata.uid":            string(s.pod.UID),
		"metadata.labels":         s.pod.Labels[key],
		"metadata.annotations":    s.pod.Annotations[key],
		"spec.serviceAccountName": s.pod.Spec.ServiceAccountName,
	}[path]
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]+\)`)

// expand replaces $(NAME) as a kubelet does.
func expand(text string, variables map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, set := variables[match[2:len(match)-1]]; set {
			return value
		}
		return match
	})
}
