package glassgate.rules.self_heal_with_storage_change_test

import data.glassgate.rules.self_heal_with_storage_change

_input(sync, storage) := object.union(sync, {"crds": [{
	"name": "widgets.example.com",
	"action": "update",
	"live": {"storage": "v1"},
	"next": {"storage": storage},
}]})

_sync(self_heal) := {"sync": {"application": "team/shop", "selfHeal": self_heal}}

test_a_move_under_self_heal_warns if {
	some finding in self_heal_with_storage_change.warn with input as _input(_sync(true), "v2")
	contains(finding.msg, "from v1 to v2")
	endswith(finding.fix, "argocd app sync team/shop")
}

test_no_move_is_quiet if self_heal_with_storage_change.warn == set() with input as _input(_sync(true), "v1")

test_no_self_heal_is_quiet if self_heal_with_storage_change.warn == set() with input as _input(_sync(false), "v2")

test_outside_argo_cd_is_quiet if self_heal_with_storage_change.warn == set() with input as _input({}, "v2")
