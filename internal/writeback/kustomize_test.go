package writeback

import "testing"

func TestKustomize(t *testing.T) {
	const worker, mailer = "spec.template.spec.containers[name=worker]", "spec.template.spec.containers[name=mailer]"
	run(t, "kustomize", "", map[string]example{
		"images and replicas": {objects: "Deployment/prod-web", live: "spec.replicas: 5\n" + web + ".image: shop/web:1.10", want: `
app/kustomization.yaml
-  newTag: "1.9" # released on Monday
+  newTag: "1.10" # released on Monday
-  count: 2
+  count: 5`},
		"new images entry": {objects: "Deployment/prod-web", live: "spec.template.spec.containers[name=proxy].image: mirror/proxy:2",
			want: "app/kustomization.yaml\n+- name: proxy\n+  newName: mirror/proxy\n+  newTag: \"2\""},
		"new replicas entry": {objects: "Deployment/prod-worker", was: "spec.replicas: 1", live: "spec.replicas: 0", want: "app/kustomization.yaml\n+- name: worker\n+  count: 0"},
		"two objects, of which Git has one": {objects: "Deployment/prod-worker Deployment/prod-mailer", live: "spec.minReadySeconds: 5",
			want: "app/deployment-prod-worker-patch.yaml\n+apiVersion: apps/v1\n+kind: Deployment\n+metadata:\n+  name: worker\n+spec:\n+  minReadySeconds: 5\n" +
				"app/kustomization.yaml\n+- path: deployment-prod-worker-patch.yaml"},
		"new patch, as the image is shared": {objects: "Deployment/prod-worker", live: worker + ".image: shop/worker:2\n" + worker + ".args: [--fast]", want: `
app/deployment-prod-worker-patch.yaml
+apiVersion: apps/v1
+kind: Deployment
+metadata:
+  name: worker
+spec:
+  template:
+    spec:
+      containers:
+        - name: worker
+          args:
+            - --fast
+          image: shop/worker:2
app/kustomization.yaml
+- path: deployment-prod-worker-patch.yaml`},
		"existing patch":       {objects: "Deployment/prod-web", live: "spec.minReadySeconds: 7", want: "app/web.yaml\n-  minReadySeconds: 5\n+  minReadySeconds: 7"},
		"removed from a patch": {objects: "Deployment/prod-web", live: "spec.minReadySeconds: null", want: "app/web.yaml\n-spec:\n-  minReadySeconds: 5\n+spec: {}"},
		"stubs keep the order": {objects: "Deployment/prod-web", live: web + ".env[name=B].value: z", want: `
app/web.yaml
+  template:
+    spec:
+      containers:
+        - name: proxy
+        - name: web
+          env:
+            - name: A
+            - name: B
+              value: z`},
		"a JSON patch where stubs would be many": {objects: "Deployment/prod-web", live: web + ".env[name=E]: {name: E, value: $(D)}", want: `
app/deployment-prod-web-json-patch.yaml
+- op: test
+  path: /spec/template/spec/containers/1/name
+  value: web
+- op: add
+  path: /spec/template/spec/containers/1/env/-
+  value:
+    name: E
+    value: $(D)
app/kustomization.yaml
+- target:
+    kind: Deployment
+    name: web
+  path: deployment-prod-web-json-patch.yaml`},
		"item of the base removed": {objects: "Deployment/prod-web", live: "spec.template.spec.containers[name=proxy]: null",
			want: "app/web.yaml\n+  template:\n+    spec:\n+      containers:\n+        - name: proxy\n+          $patch: delete"},
		"inline JSON patch": {objects: "Deployment/prod-mailer", live: "spec.minReadySeconds: 9\n" + mailer + ".workingDir: /", want: `
app/kustomization.yaml
-      value: 5
+      value: 9
+    - op: test
+      path: /spec/template/spec/containers/0/name
+      value: mailer
+    - op: add
+      path: /spec/template/spec/containers/0/workingDir
+      value: /`},
		"list of a custom resource": {objects: "Router/prod-edge", live: "spec.routes[name=b].weight: 0", want: `
app/kustomization.yaml
+- target:
+    kind: Router
+    name: edge
+  path: router-prod-edge-json-patch.yaml
app/router-prod-edge-json-patch.yaml
+- op: test
+  path: /spec/routes/1/name
+  value: b
+- op: replace
+  path: /spec/routes/1/weight
+  value: 0`},
		"the overlay's own manifest": {objects: "Service/prod-web", live: "spec.type: NodePort", want: "app/service.yaml\n-  type: ClusterIP\n+  type: NodePort"},
		"generator": {objects: "ConfigMap/prod-settings", live: `{data.LEVEL: debug, data.POOL: "50", 'data["app.conf"]': "timeout 30\nretries 1\n"}`, want: `
app/app.conf
-timeout 5
+timeout 30
app/kustomization.yaml
-  - LEVEL=info
+  - LEVEL=debug
app/more.env
-POOL=10
+POOL=50`},
		"generator of the base": {objects: "ConfigMap/prod-shared", live: "data.MODE: fast", want: "app/kustomization.yaml\n+- name: shared\n+  behavior: merge\n+  literals:\n+  - MODE=fast"},
		"created": {created: "{apiVersion: v1, kind: ConfigMap, metadata: {name: prod-extra}}",
			want: "app/configmap-prod-extra.yaml\n+apiVersion: v1\n+kind: ConfigMap\n+metadata:\n+  name: extra\napp/kustomization.yaml\n+- configmap-prod-extra.yaml"},
		"deleted from the overlay": {objects: "Service/prod-web", deleted: true,
			want: "app/kustomization.yaml\n-- service.yaml\n/dev/null\n-apiVersion: v1\n-kind: Service\n-metadata:\n-  name: web\n-spec:\n-  type: ClusterIP"},
		"deleted from the base": {objects: "Router/prod-edge", deleted: true,
			want: "app/kustomization.yaml\n+- path: router-prod-edge-patch.yaml\napp/router-prod-edge-patch.yaml\n+apiVersion: example.com/v1\n+kind: Router\n+metadata:\n+  name: edge\n+$patch: delete"},
		"a sibling overlay is no obstacle": {objects: "Deployment/prod-web", live: "spec.replicas: 5", prepare: share("staging", ""), want: "app/kustomization.yaml\n-  count: 2\n+  count: 5"},

		"a name without the prefix": {created: "{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}", want: "NoProvableEdit: configmap/extra"},
		"the Application's image":   {objects: "Deployment/prod-web", options: "kustomize: {images: ['shop/web:7']}", live: web + ".image: shop/web:6", want: "SetInApplication: kustomize.images"},
		"another Application's":     {objects: "Deployment/prod-web", live: "spec.replicas: 5", prepare: share("app", ""), want: "SharedFile: the other"},
	})
}
