package glassgate.rules.conversion_unavailable_test

import data.glassgate.rules.conversion_unavailable as rule

_base := {
	"name": "widgets.example.com",
	"applied": 0,
	"next": {"webhook": true},
	"objects": {"count": 0},
	"conversion": {"error": "refused", "service": "ops/hook", "repairs": []},
}

test_failing if {
	some finding in rule.deny with input.crds as [_base]
	contains(finding.msg, "refused")
}

test_reconfigured if {
	changed := object.union(_base, {"conversion": {"reconfigured": true}})
	rule.deny == set() with input.crds as [changed]
}

test_workload_changes if {
	changed := object.union(_base, {"conversion": {"repairs": ["Deployment/ops/hook"]}})
	rule.deny == set() with input.crds as [changed]
}

test_missing_and_needed if {
	changed := object.union(_base, {"applied": 1, "conversion": {"error": "", "serviceMissing": true}})
	some finding in rule.deny with input.crds as [changed]
	contains(finding.msg, "ops/hook")
}

test_missing_and_unused if {
	changed := object.union(_base, {"conversion": {"error": "", "serviceMissing": true}})
	some finding in rule.warn with input.crds as [changed]
	contains(finding.msg, "ops/hook")
}
