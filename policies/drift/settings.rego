package glassgate.drift

# METADATA
# description: Whether a difference is in a security setting.
# scope: document
is_security(difference) if {
	not is_free_form(difference)
	some name in difference.fields
	name in security_fields
}

# An added list item, such as a container or a volume, may hold one.
is_security(difference) if {
	difference.change == "extra"
	walk(difference.live, [path, value])
	not value in {false, {}}
	some name in path
	name in security_fields
}

is_security(difference) if {
	input.object.apiGroup == "rbac.authorization.k8s.io"
	difference.fields[0] != "metadata"
}

is_security(difference) if {
	input.object.kind == "NetworkPolicy"
	difference.fields[0] == "spec"
}

is_security(difference) if {
	array.slice(difference.fields, 0, 2) == ["metadata", "labels"]
	regex.match(`^(pod-security\.kubernetes\.io/|glassgate\.dev/mode$)`, difference.fields[2])
}

is_security(difference) if {
	input.object.pool
	difference.fields[0] == "kubelet"
	difference.fields[1] in kubelet_security_fields
}

security_fields := {
	"automountServiceAccountToken", "failurePolicy", "hostIPC", "hostNetwork", "hostPID", "hostPath", "hostPort",
	"hostUsers", "loadBalancerSourceRanges", "podSecurityContext", "runtimeClassName", "securityContext",
	"serviceAccount", "serviceAccountName", "shareProcessNamespace", "tls", "validationActions",
}

kubelet_security_fields := {
	"allowedUnsafeSysctls", "authentication", "authorization", "protectKernelDefaults", "readOnlyPort",
	"seccompDefault", "tlsCipherSuites", "tlsMinVersion",
}

# Maps whose keys are the user's own words.
is_free_form(difference) if difference.fields[0] in {"data", "binaryData", "labels", "taints"}

is_free_form(difference) if is_label(difference)

is_label(difference) if {
	some name in difference.fields
	name in {"labels", "annotations"}
}

# A ConfigMap and an environment variable spell a boolean as text.
is_switch(difference) if {
	difference.change == "changed"
	some value in [difference.git, difference.live]
	value in {true, false, "true", "false", "True", "False"}
}

# An absent boolean is false.
is_switch(difference) if {
	difference.change == "extra"
	difference.live == true
}

is_tolerated(difference) if {
	input.tolerancePercent > 0
	difference.percent <= input.tolerancePercent
	not is_label(difference)
	not is_identifier(difference)
}

# A port, an id or a version that is nearly right is wrong.
is_identifier(difference) if regex.match(`(?i)[._"=-](port|u?id|version|tag)("?\])?(\.value)?$`, difference.path)

is_identifier(difference) if regex.match(`(Port|ID|Id|Version|Mode)$|^versions\.|\.port\.number$`, difference.path)

is_harmless_order(difference) if {
	difference.change == "reordered"
	not difference.ordered
}
