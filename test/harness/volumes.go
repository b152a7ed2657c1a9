package harness

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// sandbox stands in for a container's file system: its mounts lie below a local
// folder, and paths into them are rewritten wherever the container learns them.
type sandbox struct {
	env  *Env
	pod  *corev1.Pod
	root string
	// overrides are variables that take the place of its own.
	overrides []string
}

// localize rewrites paths below the container's mounts, and that of its termination message.
func (s *sandbox) localize(text string) string {
	container := s.pod.Spec.Containers[0]
	var pairs []string
	if path := container.TerminationMessagePath; path != "" {
		pairs = append(pairs, path, filepath.Join(s.root, path))
	}
	for _, mount := range container.VolumeMounts {
		// Mounts come as siblings, and a settings file may name their parent folder.
		path := mount.MountPath
		if parent := filepath.Dir(path); strings.Count(parent, "/") > 1 {
			path = parent
		}
		pairs = append(pairs, path, filepath.Join(s.root, path))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// mount writes every volume's current content.
func (s *sandbox) mount(ctx context.Context) error {
	for _, mount := range s.pod.Spec.Containers[0].VolumeMounts {
		for _, volume := range s.pod.Spec.Volumes {
			if volume.Name != mount.Name {
				continue
			}
			dir := filepath.Join(s.root, mount.MountPath)
			files, err := s.files(ctx, volume.VolumeSource)
			if err == nil {
				err = os.MkdirAll(dir, 0o700)
			}
			if err == nil && volume.EmptyDir == nil {
				err = project(dir, files)
			}
			if err != nil {
				return fmt.Errorf("mounting the volume %s: %w", volume.Name, err)
			}
		}
	}
	return nil
}

func (s *sandbox) files(ctx context.Context, volume corev1.VolumeSource) (map[string]string, error) {
	switch {
	case volume.ConfigMap != nil:
		data, err := s.configMap(ctx, volume.ConfigMap.Name, volume.ConfigMap.Optional)
		for key, content := range data {
			data[key] = s.localize(content)
		}
		return selected(data, volume.ConfigMap.Items), err
	case volume.Secret != nil:
		data, err := s.secret(ctx, volume.Secret.SecretName, volume.Secret.Optional)
		return selected(data, volume.Secret.Items), err
	case volume.DownwardAPI != nil:
		files := map[string]string{}
		for _, item := range volume.DownwardAPI.Items {
			files[item.Path] = s.field(item.FieldRef.FieldPath)
		}
		return files, nil
	default:
		// An empty folder, or the service account's token, which KUBECONFIG carries instead.
		return map[string]string{}, nil
	}
}

func selected(data map[string]string, items []corev1.KeyToPath) map[string]string {
	if len(items) == 0 {
		return data
	}
	files := map[string]string{}
	for _, item := range items {
		if content, found := data[item.Key]; found {
			files[item.Path] = content
		}
	}
	return files
}

func (s *sandbox) configMap(ctx context.Context, name string, optional *bool) (map[string]string, error) {
	var configMap corev1.ConfigMap
	err := s.get(ctx, name, optional, &configMap)
	data := texts(configMap.BinaryData)
	maps.Copy(data, configMap.Data)
	return data, err
}

func (s *sandbox) secret(ctx context.Context, name string, optional *bool) (map[string]string, error) {
	var secret corev1.Secret
	err := s.get(ctx, name, optional, &secret)
	return texts(secret.Data), err
}

func texts(data map[string][]byte) map[string]string {
	converted := map[string]string{}
	for key, value := range data {
		converted[key] = string(value)
	}
	return converted
}

func (s *sandbox) get(ctx context.Context, name string, optional *bool, object client.Object) error {
	err := s.env.Client.Get(ctx, client.ObjectKey{Namespace: s.pod.Namespace, Name: name}, object)
	if optional != nil && *optional {
		return client.IgnoreNotFound(err)
	}
	return err
}

// project lays files out as a kubelet does: links through ..data, which is swapped in one step.
func project(dir string, files map[string]string) error {
	generation, err := os.MkdirTemp(dir, "..generation")
	if err != nil {
		return err
	}
	if err := WriteFiles(generation, files); err != nil {
		return err
	}
	previous, _ := os.Readlink(filepath.Join(dir, "..data"))
	if err := os.Symlink(filepath.Base(generation), filepath.Join(dir, "..data_tmp")); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data")); err != nil {
		return err
	}
	for name := range files {
		top, _, _ := strings.Cut(name, "/")
		if err := os.Symlink(filepath.Join("..data", top), filepath.Join(dir, top)); err != nil && !os.IsExist(err) {
			return err
		}
	}
	if previous == "" {
		return nil
	}
	return os.RemoveAll(filepath.Join(dir, previous))
}

// WriteFiles writes files, by their paths below dir.
func WriteFiles(dir string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
