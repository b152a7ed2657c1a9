package glassgate.rules.sync_window_override_test

import data.glassgate.rules.sync_window_override

_window(kind) := {"kind": kind, "schedule": "0 22 * * *", "duration": "8h"}

_messages(changes) := messages if {
	sync := object.union({"application": "shop", "automated": false, "startedBy": "ana", "overriddenWindows": []}, changes)
	findings := sync_window_override.warn with input as {"sync": sync}
	messages := {finding.msg | some finding in findings}
}

test_a_deny_window_warns if {
	_messages({"overriddenWindows": [_window("deny")]}) == {"ana started this sync during a deny window (0 22 * * *, for 8h)."}
}

test_outside_an_allow_window_warns if {
	messages := _messages({"overriddenWindows": [_window("allow")], "startedBy": ""})
	messages == {"Someone started this sync outside the allow window (0 22 * * *, for 8h)."}
}

test_no_window_is_quiet if _messages({}) == set()

test_an_automated_sync_is_quiet if _messages({"overriddenWindows": [_window("deny")], "automated": true}) == set()
