package release

import (
	"fmt"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/fixture"
)

// A story is an incident on one object. A release plays its first half, and
// today's code must carry on from what that release stored.
type story struct {
	object v1alpha1.ObjectReference
	// git is the manifest when the release is left. It is empty if Git lacks the object.
	git        string
	serverSide bool
	// before runs on the release, and after on today's code.
	before, after func(scene)
}

const (
	namespace = "shop"

	replicas  = "{.spec.replicas}"
	image     = "{.spec.template.spec.containers[0].image}"
	variables = "{.spec.template.spec.containers[0].env[*].value}"
	mode      = "{.data.mode}"
)

// The large values are too large for a record, which keeps their digests.
var largeInGit, largeFix = strings.Repeat("g", 750<<10), strings.Repeat("f", 750<<10)

func deployment(name string, s story) story {
	s.object = v1alpha1.ObjectReference{APIGroup: "apps", Version: "v1", Kind: "Deployment", Namespace: namespace, Name: name}
	// A paused Deployment makes no Pods.
	deployment := fixture.Checkout("A", "B", "C").Named(name)
	deployment.Spec = append(deployment.Spec, "paused: true", "minReadySeconds: 1")
	s.git = deployment.String()
	return s
}

// holding is a story about a ConfigMap or a Secret. With no data, Git lacks it.
func holding(kind, name, data string, s story) story {
	s.object = v1alpha1.ObjectReference{Version: "v1", Kind: kind, Namespace: namespace, Name: name}
	if data != "" {
		s.git = fmt.Sprintf("apiVersion: v1\nkind: %s\nmetadata: {name: %s}\ndata: {%s}\n", kind, name, data)
	}
	return s
}

var stories = []story{
	deployment("updated", story{
		before: func(s scene) { s.kubectl("set", "image", s.name(), "app=shop:2").OK() },
		after: func(s scene) {
			s.syncKeeps(image, "shop:2")
			s.commit("replicas: 2", "replicas: 3")
			s.has(replicas+" "+image, "3 shop:2")
			s.revert()
			s.has(replicas+" "+image, "3 shop:1")
		},
	}),
	deployment("scaled", story{
		serverSide: true,
		before: func(s scene) {
			s.scale(5)
			s.scale(8)
		},
		after: func(s scene) {
			s.syncKeeps(replicas, "8")
			s.commit("replicas: 2", "replicas: 9")
			s.has(replicas, "9")
			s.settles(v1alpha1.ResolutionSuperseded)
		},
	}),
	// The record's old value is the autoscaler's. Only the last-applied annotation has Git's.
	deployment("drifted", story{
		before: func(s scene) {
			s.env.Kubectl(s.t, "scale", "-n", namespace, s.name(), "--replicas=4").OK()
			s.scale(8)
		},
		after: func(s scene) {
			s.syncKeeps(replicas, "8")
			s.commit("replicas: 2", "replicas: 3")
			s.has(replicas, "3")
			s.settles(v1alpha1.ResolutionSuperseded)
		},
	}),
	deployment("items", story{
		before: func(s scene) { s.kubectl("set", "env", s.name(), "A-", "B=fixed", "D=added").OK() },
		after: func(s scene) {
			s.syncKeeps(variables, "fixed c added")
			s.commit("value: c", "value: next")
			s.has(variables, "fixed next added")
			s.revert()
			s.has(variables, "a b next")
		},
	}),
	deployment("recreated", story{
		serverSide: true,
		before: func(s scene) {
			manifest := strings.Replace(s.git, "shop:1", "shop:2", 1)
			s.oncall.RunWithInput(s.t, manifest, "kubectl", "replace", "--force", "-n", namespace, "-f", "-").OK()
		},
		after: func(s scene) {
			s.syncKeeps(image, "shop:2")
			s.commit("replicas: 2", "replicas: 3")
			s.has(replicas+" "+image, "3 shop:2")
			s.revert()
			s.has(replicas+" "+image, "3 shop:1")
		},
	}),
	deployment("partly-released", story{
		before: func(s scene) {
			s.kubectl("patch", s.name(), "-p", `{"spec": {"replicas": 5, "minReadySeconds": 30}}`).OK()
			s.owes("spec.minReadySeconds", "spec.replicas")
			s.commit("minReadySeconds: 1", "minReadySeconds: 7")
			s.owes("spec.replicas")
		},
		after: func(s scene) {
			// Git goes back to the value that the released field had before the emergency.
			s.syncKeeps(replicas+" {.spec.minReadySeconds}", "5 1")
			s.owes("spec.replicas")
			s.discard()
			s.sync().OK()
			s.has(replicas, "2")
		},
	}),
	// The values are "old", "fix" and "git" in base64.
	holding("Secret", "password", "password: b2xk, user: 'b2xk'", story{
		before: func(s scene) { s.kubectl("patch", s.name(), "-p", `{"data": {"password": "Zml4"}}`).OK() },
		after: func(s scene) {
			s.syncKeeps("{.data.password}", "Zml4")
			s.commit("user: 'b2xk'", "user: Z2l0")
			s.has("{.data.password} {.data.user}", "Zml4 Z2l0")
			s.discard()
			s.sync().OK()
			s.has("{.data.password}", "b2xk")
		},
	}),
	holding("ConfigMap", "large", "mode: "+largeInGit, story{
		serverSide: true,
		before: func(s scene) {
			manifest := strings.Replace(s.git, largeInGit, largeFix, 1)
			s.oncall.RunWithInput(s.t, manifest, "kubectl", "replace", "-n", namespace, "-f", "-").OK()
		},
		after: func(s scene) {
			s.syncKeeps(mode, largeFix)
			s.commit(largeInGit, "small")
			s.has(mode, "small")
			s.settles(v1alpha1.ResolutionSuperseded)
		},
	}),
	holding("ConfigMap", "created", "", story{
		before: func(s scene) { s.kubectl("create", "configmap", s.object.Name, "--from-literal=mode=safe").OK() },
		after: func(s scene) {
			s.engine.Kubectl(s.t, "delete", "-n", namespace, s.name()).Exits(1, "Kept")
			s.has(mode, "safe")
			s.revert()
			s.has(mode, "")
		},
	}),
	holding("ConfigMap", "deleted", "mode: normal", story{
		before: func(s scene) { s.kubectl("delete", s.name()).OK() },
		after: func(s scene) {
			s.sync().Exits(1, "Kept")
			s.has(mode, "")
			s.discard()
			s.sync().OK()
			s.has(mode, "normal")
		},
	}),
	holding("ConfigMap", "discarded", "mode: normal", story{
		before: func(s scene) {
			s.kubectl("patch", s.name(), "-p", `{"data": {"mode": "safe"}}`).OK()
			s.discard()
		},
		after: func(s scene) {
			s.sync().OK()
			s.has(mode, "normal")
			s.settles(v1alpha1.ResolutionDiscarded)
		},
	}),
	// The release has held this fix, and has settled an earlier one on the same field.
	holding("ConfigMap", "reopened", "mode: normal", story{
		before: func(s scene) {
			s.kubectl("patch", s.name(), "-p", `{"data": {"mode": "safe"}}`).OK()
			s.revert()
			s.kubectl("patch", s.name(), "-p", `{"data": {"mode": "safer"}}`).OK()
			s.syncKeeps(mode, "safer")
		},
		after: func(s scene) {
			s.syncKeeps(mode, "safer")
			s.commit("normal", "safe")
			s.has(mode, "safe")
			s.settles(v1alpha1.ResolutionSuperseded)
		},
	}),
}
