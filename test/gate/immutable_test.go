package gate

import (
	"testing"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/test/harness"
)

const (
	pod         = `{metadata: {labels: {app: a, tier: b}}, spec: {containers: [{name: c, image: "i:1", env: [{name: A, value: "1"}], ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5, memory: 1024Mi}}}]}}`
	deployment  = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {app: a, tier: b}}, template: ` + pod + `}}`
	statefulSet = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {serviceName: s, podManagementPolicy: OrderedReady, selector: {matchLabels: {app: a}}, template: ` + pod +
		`, volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`
	service      = `{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {selector: {app: a}, ports: [{port: 80}]}}`
	binding      = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}`
	sealedMap    = `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, immutable: true, data: {a: one, b: two}}`
	sealedSecret = `{apiVersion: v1, kind: Secret, metadata: {name: a}, immutable: true, stringData: {a: one}}`
	claim        = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	volume       = `{apiVersion: v1, kind: PersistentVolume, metadata: {name: NAMESPACE}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: d, volumeHandle: h},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}}}`
	claimTemplate = `{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: a}, spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}}}`
	storageClass  = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: NAMESPACE}, provisioner: p, parameters: {a: "1", b: "false"}}`
)

var job = `{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: ` + swap(pod, "spec: {", "spec: {restartPolicy: Never, ") + `}}`

// TestImmutableFields lets a dry run of kubectl apply say which changes must block.
func TestImmutableFields(t *testing.T) {
	tests := map[string]func(*testing.T){}
	for kind, c := range map[string]struct {
		live  string
		edits [][2]string
	}{
		"Deployment":    {deployment, [][2]string{{"i:1", "i:2"}, {"app: a", "app: z"}, {"matchLabels: {app: a, tier: b}", "matchLabels: {app: a}"}}},
		"StatefulSet":   {statefulSet, [][2]string{{"1Gi", "2Gi"}, {"1Gi", "1024Mi"}, {"serviceName: s", "serviceName: t"}, {"podManagementPolicy: OrderedReady, ", ""}, {"OrderedReady", "Parallel"}}},
		"Job":           {job, [][2]string{{"i:1", "i:2"}, {"cpu: 0.5", "cpu: 500m"}, {`env: [{name: A, value: "1"}], `, ""}, {", tier: b", ""}, {"spec: {template", "spec: {parallelism: 2, template"}}},
		"Service":       {service, [][2]string{{"app: a", "app: z"}, {"spec: {", "spec: {clusterIP: None, "}, {"spec: {", `spec: {type: NodePort, `}}},
		"RoleBinding":   {binding, [][2]string{{"view", "edit"}}},
		"ConfigMap":     {sealedMap, [][2]string{{"one", "three"}, {", b: two", ""}, {"immutable: true", "immutable: false"}, {"name: a", "name: a, labels: {a: b}"}}},
		"Secret":        {sealedSecret, [][2]string{{"one", "two"}, {"immutable", "type: example.com/x, immutable"}}},
		"Claim":         {claim, [][2]string{{"fast", "slow"}, {"1Gi", "2Gi"}, {"1Gi", "1024Mi"}}},
		"Volume":        {volume, [][2]string{{"values: [a]", "values: [b]"}, {"driver: d", "driver: d, fsType: xfs"}, {"1Gi", "2Gi"}, {"driver: d", "driver: d, controllerExpandSecretRef: {name: a, namespace: b}"}}},
		"ClaimTemplate": {claimTemplate, [][2]string{{"gpu", "fpga"}, {"name: a", "name: a, labels: {a: b}"}}},
		"SuspendedJob":  {swap(job, "spec: {template", "spec: {suspend: true, template"), [][2]string{{"cpu: 0.5", "cpu: 2"}, {"restartPolicy", "nodeSelector: {a: b}, restartPolicy"}}},
		"StorageClass":  {storageClass, [][2]string{{`, b: "false"`, ""}, {"provisioner", "allowVolumeExpansion: true, provisioner"}}},
	} {
		for _, mode := range []string{"--server-side=false", "--server-side", "--replace"} {
			tests[kind+" "+mode] = func(t *testing.T) {
				s := newSandbox(t)
				if kind == "ClaimTemplate" && s.kubectl("", "get", "--raw", "/apis/resource.k8s.io/v1").Code != 0 {
					t.Skip("this release has no resource.k8s.io/v1")
				}
				s.do(mode == "--server-side", "---\n"+c.live)
				for _, edit := range append(c.edits[:len(c.edits):len(c.edits)], [2]string{"nothing", "nothing"}) {
					sync := "---\n" + swap(c.live, edit[0], edit[1])
					var applied harness.Result
					if mode == "--replace" {
						applied = s.kubectl(sync, "replace", "-f", "-", "--validate=false", "--dry-run=server")
					} else {
						applied = s.tryApply(sync, mode == "--server-side", "--dry-run=server")
					}
					for _, dryRuns := range []string{"--no-dry-run", "--no-dry-run=false"} {
						if report := s.check(env.Identity, sync, mode, dryRuns); (applied.Code != 0) != (report.Verdict == compat.Block) {
							t.Errorf("%q %s: kubectl says %s, but the gate %+v", edit, dryRuns, applied.Output(), report)
						}
					}
				}
			}
		}
	}
	together(t, tests)
}

func TestObjectsThatAreMadeAnew(t *testing.T) {
	s := newSandbox(t)
	s.do(true, "---\n"+job, "---\n"+sealedSecret)
	changed := swap(job, "i:1", "i:2")
	s.expect(s.check(env.Identity, changed), "immutable-field", "", "spec.template.spec.containers[0].image")
	s.expect(s.check(env.Identity, annotated(changed, "argocd.argoproj.io/hook: PreSync")), "", "")
	s.expect(s.check(env.Identity, annotated(changed, "helm.sh/hook: pre-upgrade")), "", "")
	s.expect(s.check(env.Identity, annotated(changed, byForce)), "", "")
	s.expect(s.check(env.Identity, changed, "--replace"), "immutable-field", "")
	s.expect(s.check(env.Identity, swap(sealedSecret, "stringData: {a: one}", "data: {a: ++++++++}")), "", "")

	t.Log("Argo CD makes a binding anew for another role, and replaces a bound claim in place.")
	s.do(false, "---\n"+binding, "---\n"+claim, `kubectl patch pvc a -p {"spec":{"volumeName":"one"}}`)
	for _, dryRuns := range []string{"--no-dry-run", "--no-dry-run=false"} {
		s.expect(s.check(env.Identity, swap(binding, "view", "edit"), "--field-manager=argocd-controller", dryRuns), "", "")
		s.expect(s.check(env.Identity, claim, "--replace", dryRuns), "immutable-field", "", "spec.volumeName")
		s.expect(s.check(env.Identity, changed, "--force", dryRuns), "", "")
	}
}
