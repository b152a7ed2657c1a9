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

_blocked(facts) := objects if {
	findings := mass_prune.deny with input as facts
	objects := {finding.object | some finding in findings}
}

test_an_empty_render_blocks_once if {
	findings := mass_prune.deny with input as object.union(_sync(_maps(3), 3), {"manifests": []})
	{finding.msg | some finding in findings} == {"The Application renders no manifests. It has 3 live objects."}
}

test_more_than_the_share_blocks if {
	some finding in mass_prune.deny with input as _sync(_maps(2), 3)
	finding.object == "Application/shop"
	finding.msg == "The sync would delete 2 of 3 live objects, which is more than 50%:\nConfigMap/shop/m1\nConfigMap/shop/m2"
}

test_the_share_itself_passes if _blocked(_sync(_maps(5), 10)) == set()

test_the_share_can_be_set if _blocked(object.union(_sync(_maps(9), 10), {"sync": {"maxPrunePercent": 90}})) == set()

test_one_object_is_no_mass if _blocked(_sync(_maps(1), 1)) == set()

test_a_namespace_or_a_claim_blocks if {
	pruned := [object.union(_object("Namespace", "shop"), {"namespace": ""}), _object("PersistentVolumeClaim", "data")]
	_blocked(_sync(pruned, 100)) == {"Namespace/shop", "PersistentVolumeClaim/shop/data"}
}

test_a_kind_of_the_same_name_passes if {
	_blocked(_sync([object.union(_object("Namespace", "a"), {"group": "example.com"})], 100)) == set()
}

test_what_a_person_must_confirm_passes if {
	pruned := [_object("PersistentVolumeClaim", "data")]
	_blocked(object.union(_sync(pruned, 1), {"sync": {"prunedOnConfirmation": pruned}})) == set()
}

test_generated_objects_pass_only_with_successors if {
	facts := _sync([_object("ConfigMap", "app-5k8h7t94mb"), _object("Secret", "app-g2bc6fd4m8")], 3)
	successors := [_object("ConfigMap", "app-t94mb5k8h7"), _object("Secret", "app-fd4m8g2bc6")]
	_blocked(facts) == {"Application/shop"}
	_blocked(object.union(facts, {"resources": successors})) == set()
}

test_nothing_outside_argo_cd if {
	_blocked({"manifests": [], "resources": [], "pruned": [_object("PersistentVolumeClaim", "data")]}) == set()
}
