package glassgate.rules.sync_window_override_test

import data.glassgate.rules.sync_window_override

_input(kinds, automated, person) := {"sync": {
	"application": "shop",
	"automated": automated,
	"startedBy": person,
	"overriddenWindows": [{"kind": kind, "schedule": "0 22 * * *", "duration": "8h"} | some kind in kinds],
}}

test_a_deny_window_warns if {
	some finding in sync_window_override.warn with input as _input(["deny"], false, "ana")
	finding.msg == "ana started this sync during a deny window (0 22 * * *, for 8h)."
}

test_outside_an_allow_window_warns if {
	some finding in sync_window_override.warn with input as _input(["allow"], false, "")
	finding.msg == "Someone started this sync outside the allow window (0 22 * * *, for 8h)."
}

test_no_window_is_quiet if sync_window_override.warn == set() with input as _input([], false, "ana")

test_an_automated_sync_is_quiet if sync_window_override.warn == set() with input as _input(["deny"], true, "")
