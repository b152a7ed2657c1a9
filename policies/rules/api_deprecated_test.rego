package glassgate.rules.api_deprecated_test

import data.glassgate.rules.api_deprecated as rule

_messages(deprecation, target) := messages if {
	resource := {"id": "A/a", "kind": "A", "apiVersion": "a/v1beta1", "served": true, "deprecation": deprecation}
	cluster := {"version": "1.34", "targetVersion": target}

	# regal ignore:with-outside-test-context
	findings := rule.warn with input as {"resources": [resource], "cluster": cluster}
	messages := [finding.msg | some finding in findings]
}

test_not_yet_deprecated if _messages({"since": "1.35", "removedIn": "1.38"}, "") == []

test_releases_compare_as_numbers if {
	_messages({"since": "1.9", "removedIn": "1.100"}, "1.36") == ["A at a/v1beta1 is deprecated as of Kubernetes 1.9."]
}

test_removed_in_the_target if {
	[message] := _messages({"since": "1.35", "removedIn": "1.38"}, "1.38")
	contains(message, "removed in Kubernetes 1.38")
}

test_deprecated_by_a_crd if {
	_messages({"since": "", "warning": "Use v1."}, "") == ["A at a/v1beta1 is deprecated by its CRD. Use v1."]
}
