package debts

import (
	"testing"

	"github.com/glassgate/glassgate/test/harness"
)

const shopInArgoCD = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  project: shop
  source: {repoURL: "https://git.example/shop.git", path: deploy}
  destination: {name: in-cluster, namespace: shop}
`

const widgetsAtTwoVersions = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
    - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
---
{apiVersion: example.com/v1alpha1, kind: Widget, metadata: {name: a}}
`

func TestThePlatformTeamsPages(t *testing.T) {
	t.Parallel()
	env.Program(t, "glassgate-compat")
	reader := env.User(t, "platform", "cluster-admin").NewReader(t)
	harness.Must(t, harness.WriteFiles(reader.Dir, map[string]string{
		"deploy/checkout.yaml": shop, "argocd/shop.yaml": shopInArgoCD,
		"argocd/project.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: shop}\nspec: {sourceRepos: ['https://git.example/*']}\n",
	}))
	reader.Play("adopt.md")
	reader.Play("pre-merge.md")

	env.Apply(t, "default", widgetsAtTwoVersions)
	env.Kubectl(t, "patch", "crd/widgets.example.com", "--type=json", "-p",
		`[{"op": "replace", "path": "/spec/versions/0/storage", "value": false}, {"op": "replace", "path": "/spec/versions/1/storage", "value": true}]`).OK()
	reader.Play("migrate.md")
}
