package main

import (
	"context"
	"os/exec"
	"regexp"
	"strings"

	"github.com/glassgate/glassgate/hack/toolset"
)

const generatedYAML = "# Generated from manifests/chart by `make generate`. DO NOT EDIT.\n"

// The namespace and the CRDs have files of their own, so that deleting glassgate.yaml keeps the records.
const (
	kustomizationYAML = `apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml, crds.yaml, glassgate.yaml]
`
	namespaceYAML = `apiVersion: v1
kind: Namespace
metadata:
  name: glassgate-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
`
)

// kustomization writes the chart as it renders with its default values.
func kustomization(ctx context.Context, tools *toolset.Set) (files, error) {
	helm, err := tools.Path(ctx, "helm")
	if err != nil {
		return nil, err
	}
	objects, err := output(exec.CommandContext(ctx, helm, "template", "glassgate", "manifests/chart",
		"--namespace", "glassgate-system", "--kube-version", toolset.KubernetesVersion()))
	if err != nil {
		return nil, err
	}
	crds, err := output(exec.CommandContext(ctx, helm, "show", "crds", "manifests/chart"))
	return files{
		"manifests/default/kustomization.yaml": generatedYAML + kustomizationYAML,
		"manifests/default/namespace.yaml":     generatedYAML + namespaceYAML,
		"manifests/default/crds.yaml":          generatedYAML + tidy(crds),
		"manifests/default/glassgate.yaml":     generatedYAML + tidy(objects),
	}, err
}

var separator = regexp.MustCompile(`(?m)^---\n`)

// tidy evens out the space between documents, which differs between versions of Helm.
func tidy(stream string) string {
	var tidied strings.Builder
	for _, document := range separator.Split(stream, -1) {
		if document = strings.TrimSpace(document); document != "" {
			tidied.WriteString("---\n" + document + "\n")
		}
	}
	return tidied.String()
}
