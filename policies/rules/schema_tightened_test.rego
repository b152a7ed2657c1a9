package glassgate.rules.schema_tightened_test

import data.glassgate.rules.schema_tightened as rule

_base := {
	"name": "widgets.example.com",
	"changes": [{
		"type": "removed",
		"version": "v1",
		"field": "spec.size",
		"message": "is removed",
	}],
	"objects": {"error": "", "lost": [], "invalid": [], "alreadyInvalid": [], "status": []},
}

test_harmless if {
	some finding in rule.warn with input.crds as [_base]
	contains(finding.msg, "v1: spec.size is removed")
}

test_left_to_data_loss if {
	changed := object.union(_base, {"objects": {"lost": [{"field": "spec.size"}]}})
	rule.warn == set() with input.crds as [changed]
}

test_a_like_name_is_another_field if {
	changed := object.union(_base, {"objects": {"lost": [{"field": "spec.sizes"}]}})
	some finding in rule.warn with input.crds as [changed]
	contains(finding.msg, "spec.size")
}

test_objects_unread if {
	changed := object.union(_base, {"objects": {"error": "refused"}})
	rule.warn == set() with input.crds as [changed]
}
