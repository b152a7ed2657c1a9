package glassgate.rules.emergency_annotation_in_git_test

import data.glassgate.rules.emergency_annotation_in_git as rule

_base := {"kind": "ConfigMap", "metadata": {"name": "a", "annotations": null}}

test_absent if {
	rule.deny == set() with input.manifests as [_base]
}

test_present_even_if_empty if {
	changed := object.union(_base, {"metadata": {"annotations": {"glassgate.dev/emergency": ""}}})
	some finding in rule.deny with input.manifests as [changed]
	contains(finding.msg, "glassgate.dev/emergency")
}
