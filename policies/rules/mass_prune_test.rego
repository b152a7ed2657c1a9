package glassgate.rules.mass_prune_test

import data.glassgate.rules.mass_prune

_object(kind, name) := {"group": "", "kind": kind, "namespace": "shop", "name": name}

_maps(n) := [_object("ConfigMap", sprintf("m%d", [i])) | some i in numbers.range(1, n)]

_sync(pruned, live) := {
	"manifests": [{}],
	"resources": [],
	"pruned": pruned,
	"sync": {"application": "shop", "liveObjects": live, "maxPrunePercent": 50, "prunedOnConfirmation": []},
}

_objects(findings) := {finding.object | some finding in findings}

test_an_empty_render_blocks_once if {
	findings := mass_prune.deny with input as object.union(_sync(_maps(3), 3), {"manifests": []})
	{finding.msg | some finding in findings} == {"The Application renders no manifests. It has 3 live objects."}
}

test_more_than_the_share_blocks if {
	some finding in mass_prune.deny with input as _sync(_maps(2), 3)
	finding.object == "Application/shop"
	startswith(finding.msg, "The sync would delete 2 of 3 live objects, which is more than 50%:\n")
	endswith(finding.msg, "\nConfigMap/shop/m1\nConfigMap/shop/m2")
}

test_the_share_itself_passes if {
	facts := _sync(_maps(5), 10)
	mass_prune.deny == set() with input as facts
}

test_the_share_can_be_set if {
	facts := object.union(_sync(_maps(9), 10), {"sync": {"maxPrunePercent": 90}})
	mass_prune.deny == set() with input as facts
}

test_one_object_is_no_mass if {
	facts := _sync(_maps(1), 1)
	mass_prune.deny == set() with input as facts
}

test_a_namespace_or_a_claim_blocks if {
	pruned := [object.union(_object("Namespace", "shop"), {"namespace": ""}), _object("PersistentVolumeClaim", "data")]
	findings := mass_prune.deny with input as _sync(pruned, 100)
	_objects(findings) == {"Namespace/shop", "PersistentVolumeClaim/shop/data"}
}

test_a_kind_of_the_same_name_passes if {
	facts := _sync([object.union(_object("Namespace", "a"), {"group": "example.com"})], 100)
	mass_prune.deny == set() with input as facts
}

test_what_a_person_must_confirm_passes if {
	pruned := [_object("PersistentVolumeClaim", "data")]
	facts := object.union(_sync(pruned, 1), {"sync": {"prunedOnConfirmation": pruned}})
	mass_prune.deny == set() with input as facts
}

_generated := [_object("ConfigMap", "app-5k8h7t94mb"), _object("Secret", "app-g2bc6fd4m8")]

test_generated_objects_that_only_go_block if {
	count(mass_prune.deny) == 1 with input as _sync(_generated, 3)
}

test_generated_objects_with_successors_pass if {
	successors := [_object("ConfigMap", "app-t94mb5k8h7"), _object("Secret", "app-fd4m8g2bc6")]
	mass_prune.deny == set() with input as object.union(_sync(_generated, 3), {"resources": successors})
}

test_nothing_outside_argo_cd if {
	facts := {"manifests": [], "resources": [], "pruned": [_object("PersistentVolumeClaim", "data")]}
	mass_prune.deny == set() with input as facts
}
