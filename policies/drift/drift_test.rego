package glassgate.drift_test

import data.glassgate.drift

usual := {
	"change": "changed", "path": "spec.size", "fields": ["spec", "size"], "git": 100, "live": 104, "percent": 4,
	"manager": {"name": "kubectl-edit", "time": "2026-01-01T00:00:00Z"},
}

facts(subject, difference, tolerance) := {
	"object": object.union({"kind": "Widget", "tracked": true, "debt": "none"}, subject),
	"differences": [object.union(usual, difference)],
	"now": "2026-01-01T00:06:01Z", "syncPeriodSeconds": 180, "tolerancePercent": tolerance,
}

judged(subject, difference, tolerance) := judgement if {
	# regal ignore:with-outside-test-context
	judgement := drift.judgement with input as facts(subject, difference, tolerance)
}

risk(subject, difference) := concat(" ", [found.severity, found.rule]) if {
	found := judged(subject, difference, 5).assessments[0]
}

test_risks[name] if {
	some name, [difference, want] in {
		"apiVersion": [{"change": "api-version"}, "block api-version"],
		"served": [{"change": "served-versions"}, "block served-versions"],
		"storage": [{"change": "storage-version"}, "warn storage-version"],
		"far": [{"percent": 5.1}, "warn changed"],
		"near": [{}, "info within-tolerance"],
		"near port": [{"path": "spec.ports[port=80].targetPort"}, "warn changed"],
		"near port in env": [{"path": "spec.env[name=DB_PORT].value"}, "warn changed"],
		"beside a port": [{"path": "spec.ports[port=80].weight"}, "info within-tolerance"],
		"near label": [{"fields": ["metadata", "labels", "release"]}, "warn changed"],
		"HPA": [{"autoscaler": "web", "percent": 300}, "info autoscaled"],
		"controller": [{"manager": {"name": "vpa-operator"}, "percent": 300}, "info controller-owned"],
		"behind Git": [{"manager": {"name": "argocd-controller"}, "percent": 300}, "warn changed"],
		"default": [{"change": "extra", "default": true, "live": true}, "info default"],
		"boolean": [{"git": true, "live": false}, "block boolean"],
		"security": [{"fields": ["spec", "securityContext", "runAsUser"]}, "block security-setting"],
		"disguised": [{"fields": ["spec", "hostPID"], "manager": {"name": "a-controller"}}, "block security-setting"],
		"injected": [
			{"change": "extra", "fields": ["spec", "tls"], "manager": {"name": "cainjector"}},
			"info controller-owned",
		],
		"a user's key": [{"fields": ["data", "tls"], "percent": 9}, "warn changed"],
		"harmless order": [{"change": "reordered", "percent": 300}, "info reordered"],
		"order that matters": [{"change": "reordered", "ordered": true, "percent": 300}, "warn changed"],
		"missing": [{"change": "missing"}, "block missing"],
		"extra": [{"change": "extra"}, "info extra"],
		"ignored": [{"change": "missing", "ignored": true}, "info ignored"],
	}
	risk({}, difference) == want
}

test_there_is_no_tolerance_unless_asked_for if judged({}, {}, 0).assessments[0].rule == "changed"

test_a_node_may_have_its_own_zone if {
	risk({"pool": "web"}, {"fields": ["labels", "topology.kubernetes.io/zone"]}) == "info per-node"
}

test_a_tie_is_unknown if {
	risk({"pool": "web", "poolSize": 2}, {"change": "split", "fields": ["labels", "a"], "live": [1, 2]}) == "warn unknown"
}

test_old_drift_warns if judged({}, {}, 0).late == {"severity": "warn", "seconds": 361}

test_old_drift_is_excused[name] if {
	some name, [subject, difference] in {
		"a debt": [{"debt": "open"}, {}],
		"an unread debt": [{"debt": "unknown"}, {}],
		"two periods exactly": [{}, {"manager": {"time": "2026-01-01T00:00:01Z"}}],
		"noise": [{}, {"autoscaler": "web"}],
		"a new commit": [{"committed": "2026-01-01T00:05:00Z"}, {"manager": {"name": "argocd-controller"}}],
	}
	judgement := judged(subject, difference, 0)
	not judgement.late
}

test_an_old_commit_that_is_not_live_warns if {
	judged({"committed": "2025-12-31T00:00:00Z"}, {"manager": {"name": "argocd-controller"}}, 0).late
}
