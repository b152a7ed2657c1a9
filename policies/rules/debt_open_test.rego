package glassgate.rules.debt_open_test

import data.glassgate.rules.debt_open

_debt := {
	"object": {"group": "", "kind": "ConfigMap", "namespace": "shop", "name": "flags"},
	"arguments": "-n shop configmap/flags",
	"operation": "Create",
	"people": ["ana", "bo"],
	"reasons": ["INC-1", "INC-2"],
	"deadline": "2026-01-02T00:00:00Z",
	"overdue": false,
	"pullRequest": "",
	"paid": false,
	"unpaid": [],
}

_findings(changes) := findings if {
	findings := debt_open.warn with input as {"debts": [object.union(_debt, changes)]}
}

test_an_open_debt_warns if {
	some finding in _findings({})
	startswith(finding.msg, "ana, bo created this in an emergency: INC-1; INC-2\n")
	contains(finding.msg, "After 2026-01-02T00:00:00Z")
}

test_a_debt_with_no_status_warns if count(_findings({"operation": "", "people": [], "reasons": [], "deadline": ""})) == 1

test_a_paid_debt_is_quiet if _findings({"paid": true}) == set()

test_an_overdue_debt_is_left_to_its_rule if _findings({"overdue": true}) == set()

test_unreadable_debts_warn if {
	some finding in debt_open.warn with input as {"debts": [], "sync": {"debtsUnreadable": ["pay"]}}
	finding.object == "Namespace/pay"
}
