package glassgate.rules.self_heal_with_storage_change_test

import data.glassgate.rules.self_heal_with_storage_change

_findings(sync, storage) := findings if {
	crd := {"name": "widgets.example.com", "action": "update", "live": {"storage": "v1"}, "next": {"storage": storage}}
	findings := self_heal_with_storage_change.warn with input as object.union(sync, {"crds": [crd]})
}

test_a_move_under_self_heal_warns if {
	some finding in _findings({"sync": {"application": "team/shop", "selfHeal": true}}, "v2")
	contains(finding.msg, "from v1 to v2")
	endswith(finding.fix, "argocd app sync team/shop")
}

test_no_move_is_quiet if _findings({"sync": {"application": "shop", "selfHeal": true}}, "v1") == set()

test_no_self_heal_is_quiet if _findings({"sync": {"application": "shop", "selfHeal": false}}, "v2") == set()

test_outside_argo_cd_is_quiet if _findings({}, "v2") == set()
