package writeback

import (
	"strings"
	"testing"
)

func TestHelm(t *testing.T) {
	const files, tools = "valueFiles: [../envs/common.yaml, ../envs/prod.yaml]", "spec.template.spec.containers[name=tools].image: tools:2"
	scaled := func(e example) example {
		e.objects, e.live = "Deployment/web", "spec.replicas: 5"
		return e
	}
	run(t, "helm", "helm: {"+files+"}", map[string]example{
		"value in the file":       scaled(example{want: "envs/prod.yaml\n-  replicaCount: 3 # for the sale\n+  replicaCount: 5 # for the sale"}),
		"no value files":          scaled(example{options: "helm: {}", want: "app/values.yaml\n-  replicaCount: 1\n+  replicaCount: 5"}),
		"value in a file below":   {objects: "Deployment/worker", live: "spec.replicas: 0", want: "envs/prod.yaml\n+worker:\n+  replicaCount: 0"},
		"value of a subchart":     {objects: "StatefulSet/cache", live: "spec.replicas: 2", want: "envs/prod.yaml\n+cache:\n+  size: 2"},
		"tag from the appVersion": {objects: "Deployment/web", live: web + ".image: docker.io/shop/web:1.10", want: "envs/prod.yaml\n+  image:\n+    tag: \"1.10\""},
		"whole image": {objects: "Deployment/web", live: web + ".image: mirror.example/web:v2",
			want: "envs/prod.yaml\n+  image:\n+    registry: mirror.example\n+    repository: web\n+    tag: v2"},
		"pasted map":           {objects: "Deployment/web", live: web + ".resources.limits.memory: 1Gi", want: "envs/prod.yaml\n+  resources:\n+    limits:\n+      memory: 1Gi"},
		"default key removed":  {objects: "Deployment/web", live: "spec.template.spec.nodeSelector.disk: null", want: "envs/prod.yaml\n+  nodeSelector:\n+    disk: null"},
		"variable":             {objects: "Deployment/web", live: web + ".env[name=X]: {name: X, value: 'on'}", want: "envs/prod.yaml\n+  extraEnv:\n+    - name: X\n+      value: \"on\""},
		"argument added":       {objects: "Deployment/web", live: web + ".args: [--log=info, --safe]", want: "envs/prod.yaml\n+  extraArgs:\n+    - --safe"},
		"argument changed":     {objects: "Deployment/web", live: web + ".args: [--log=debug]", want: "envs/prod.yaml\n+verbosity: debug"},
		"only in the template": {objects: "Deployment/web", live: "spec.template.spec.tolerations: [{operator: Exists}]", want: "envs/prod.yaml\n+  tolerations:\n+    - operator: Exists"},
		"found by probing":     {objects: "Deployment/web", live: "spec.template.spec.priorityClassName: urgent", want: "envs/prod.yaml\n+zed: urgent"},
		"lines of a file":      {objects: "ConfigMap/settings", live: `data["app.conf"]: "pool 50\ntimeout 90s\n"`, want: "envs/prod.yaml\n+pool: 50\n+timeout: 90"},
		"key of a printed map": {objects: "ConfigMap/settings", live: `data["limits.yaml"]: "burst: 5\nqueue: 9\nrate: 1\n"`, want: "envs/prod.yaml\n+limits:\n+  queue: 9"},
		"one value, two debts": {objects: "Deployment/web Deployment/worker", live: tools, want: "envs/prod.yaml\n+tools: tools:2"},
		"deleted":              {objects: "PodDisruptionBudget/web", deleted: true, want: "envs/prod.yaml\n+pdb:\n+  enabled: false"},
		"created": {created: "{apiVersion: v1, kind: ConfigMap, metadata: {name: x}}",
			want: "envs/prod.yaml\n+extraObjects:\n+  - apiVersion: v1\n+    kind: ConfigMap\n+    metadata:\n+      name: x\n+      namespace: shop"},
		"a shared chart is no obstacle": scaled(example{prepare: share("app", "helm: {valueFiles: [../envs/common.yaml]}"),
			want: "envs/prod.yaml\n-  replicaCount: 3 # for the sale\n+  replicaCount: 5 # for the sale"}),

		"one value, one debt":   {objects: "Deployment/web", live: tools, want: `SideEffects: Setting tools to "tools:2" would also change spec.template.spec.containers[name=tools].image of deployment/worker`},
		"fixed in the template": {objects: "Deployment/web", live: "spec.minReadySeconds: 9\nspec.replicas: 5", want: "NoProvableEdit: does not edit templates"},
		"order that matters":    {objects: "Deployment/web", live: web + ".env[name=X]: {name: X, value: $(LAST)}", want: "SideEffects: the order of"},
		"argument out of order": {objects: "Deployment/web", live: web + ".args: [--safe, --log=info]", want: "envs/prod.yaml\n+  extraArgs:\n+    - --safe", told: "another order"},
		"word out of order":     {objects: "Deployment/web", live: web + ".args: [serve, --log=info]", want: "SideEffects: the order or layout"},
		"effects accepted":      {objects: "Deployment/web", live: tools, prepare: acceptEffects, want: "envs/prod.yaml\n+tools: tools:2", told: "image of deployment/worker"},
		"key out of order":      {objects: "ConfigMap/settings", live: `data["limits.yaml"]: "burst: 5\nrate: 1\nqueue: 9\n"`, want: "SideEffects: Setting limits.queue to 9 would also change the order or layout"},
		"parameter":             scaled(example{options: "helm: {" + files + ", parameters: [{name: web.replicaCount, value: '4'}]}", want: "SetInApplication: set web.replicaCount to 5"}),
		"inline values":         scaled(example{options: "helm: {" + files + ", values: 'web: {replicaCount: 4}'}", want: "SetInApplication: set web.replicaCount to 5"}),
		"pinned":                scaled(example{prepare: pin, want: "PinnedRevision: set web.replicaCount to 5"}),
		"shared value files":    scaled(example{prepare: share("app", "helm: {"+files+"}"), want: "SharedFile: envs/prod.yaml also feeds the other"}),
	})
}

func TestValuesWithMoreThanOneEffect(t *testing.T) {
	const memory = web + ".resources.limits.memory: 512Mi"
	run(t, "effects", "helm: {valueFiles: [../prod.yaml]}", map[string]example{
		"an init container is held still": {objects: "Deployment/web", live: memory,
			want: "prod.yaml\n+resources:\n+  limits:\n+    memory: 512Mi\n+prepare:\n+  resources:\n+    limits:\n+      memory: 128Mi\n+    requests:\n+      cpu: 1"},
		"the version label and a Job's name follow": {objects: "Deployment/web", live: web + ".image: shop/web:1.10",
			want: "prod.yaml\n+image:\n+  tag: \"1.10\"", told: "app.kubernetes.io/version follows"},
		"a large number":           {objects: "Deployment/web", live: web + `.env[name=MAX].value: "10000000"`, want: "prod.yaml\n+maxBytes: \"10000000\""},
		"a map of flags":           {objects: "Deployment/web", live: web + ".args: [serve, --workers=8]", want: "prod.yaml\n+extraArgs:\n+  main:\n+    workers: \"8\""},
		"a map that has flags":     {objects: "Deployment/old", live: web + ".args: [run, --v=3, --workers=8]", want: "prod.yaml\n+old:\n+  cmdOptions:\n+    workers: \"8\""},
		"a version in a selector":  {objects: "Deployment/old", live: web + ".image: old:2", want: "SideEffects: spec.selector.matchLabels"},
		"one word of a long block": {objects: "ConfigMap/long", live: "data.text: \"changed\\n" + strings.Repeat(`line\n`, 45) + `"`, want: "SideEffects: they are copied"},
		"a new template": {options: "helm: {}", created: "{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, data: {a: '{{ b }}'}}",
			want: "app/templates/configmap-x.yaml\n+apiVersion: v1\n+kind: ConfigMap\n+metadata:\n+  name: x\n+data:\n+  a: \"{{ \"{{\" }} b }}\""},
		"no new template in a shared chart": {created: "{apiVersion: v1, kind: ConfigMap, metadata: {name: x}}", prepare: share("app", "helm: {}"), want: "SharedFile: also feeds the other"},
	})
}
