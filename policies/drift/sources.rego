package glassgate.drift

# METADATA
# description: Who made a difference; person, git, controller, node or unknown.
source(difference) := "person" if {
	difference.emergency
} else := "node" if {
	input.object.pool
} else := "git" if {
	difference.manager.name in gitops_managers
} else := "controller" if {
	is_controller(difference.manager.name)
} else := "person" if {
	difference.manager
} else := "unknown"

gitops_managers := {"argocd-controller", "argocd-application-controller", "kustomize-controller", "helm-controller"}

# METADATA
# description: Whether a field manager is a controller. Any other counts as a person.
# scope: document
is_controller(name) if regex.match(`(?i)controller|operator|manager|injector|scaler|scheduler|reconciler`, name)

is_controller(name) if {
	name in {"Reloader", "flagger", "k3s", "keda", "kube-apiserver", "kubelet", "kyverno", "pilot-discovery"}
}

is_default(difference) if difference["default"]

# What defaulting and mutating admission add has no owner.
is_default(difference) if {
	difference.change == "extra"
	difference.path != ""
	input.object.tracked
	not difference.manager
}

added_by_controller(difference) if {
	difference.change == "extra"
	source(difference) == "controller"
}

# Labels, taints and settings that are meant to differ within a pool.
is_per_node(difference) if {
	input.object.pool
	some pattern in per_node[difference.fields[0]]
	regex.match(pattern, difference.fields[1])
}

# A label with a value of its own on each of several nodes names the node.
is_per_node(difference) if {
	difference.change == "split"
	difference.fields[0] == "labels"
	input.object.poolSize > 2
	count(difference.live) == input.object.poolSize
}

per_node := {
	"labels": [
		`(^|/)(hostname|zone|zone-id|region|instance-id|node-id|nodeid|node-name)$`,
		`^(topology|failure-domain)\.`,
	],
	"taints": [
		`^node\.(cloudprovider\.)?kubernetes\.io/`,
		`^(ToBeDeletedByClusterAutoscaler|DeletionCandidateOfClusterAutoscaler|karpenter\.sh/\w+):`,
	],
	"kubelet": [`^(providerID|address|healthzBindAddress|tlsCertFile|tlsPrivateKeyFile)$`],
}
