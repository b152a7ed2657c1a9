package harness

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/hack/toolset"
)

// RenderChart renders the chart with its CRDs. Later sets of values win over earlier ones.
func RenderChart(ctx context.Context, values ...map[string]any) ([]*unstructured.Unstructured, error) {
	tools, err := toolset.New()
	if err != nil {
		return nil, err
	}
	helm, err := tools.Path(ctx, "helm")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "glassgate-values-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	args := []string{
		"template", "glassgate", filepath.Join(tools.Root, "manifests", "chart"),
		"--namespace", SystemNamespace, "--include-crds", "--kube-version", toolset.KubernetesVersion(),
	}
	for i, set := range values {
		content, err := json.Marshal(set)
		if err != nil {
			return nil, err
		}
		file := filepath.Join(dir, strconv.Itoa(i))
		if err := os.WriteFile(file, content, 0o600); err != nil {
			return nil, err
		}
		args = append(args, "--values", file)
	}
	manifests, err := output(exec.CommandContext(ctx, helm, args...))
	if err != nil {
		return nil, err
	}
	return Decode(manifests)
}
