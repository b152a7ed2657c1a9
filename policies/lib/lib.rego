# METADATA
# title: Shared wording
# description: Phrases and commands that several built-in rules use. Not a stable interface.
package glassgate.lib

# METADATA
# description: A count with thousands separated.
number(n) := sprintf("%d", [n]) if {
	n < 1000
} else := sprintf("%d,%03d", [floor(n / 1000), n % 1000]) if {
	n < 1000000
} else := sprintf("%d,%03d,%03d", [floor(n / 1000000), floor(n / 1000) % 1000, n % 1000])

# METADATA
# description: A count and its noun, such as "1 live object".
counted(n, noun) := sprintf("1 %s", [noun]) if {
	n == 1
} else := sprintf("%s %ss", [number(n), noun])

# METADATA
# description: A group's share, such as "3 of 1,204 live objects".
share(crd, group) := sprintf("%s of %s", [number(group.count), counted(crd.objects.count, "live object")])

# METADATA
# description: The first objects of a group.
names(group) := concat(", ", group.names) if {
	group.count <= count(group.names)
} else := sprintf("%s and %s more", [concat(", ", group.names), number(group.count - count(group.names))])

# METADATA
# description: The first ten of some lines, one to a line.
lines(items) := concat("\n", items) if {
	count(items) <= 10
} else := sprintf("%s\nand %s more", [concat("\n", array.slice(items, 0, 10)), number(count(items) - 10)])

# METADATA
# description: A field and what is wrong with it.
problem(p) := p.message if {
	p.field == ""
} else := sprintf("%s: %s", [p.field, p.message])

# METADATA
# description: Several problems, one to a line.
problems(items) := lines([problem(p) | some p in items])

# METADATA
# description: A change to a schema, in words.
change(c) := concat(" ", [word | some word in [sprintf("%s:", [c.version]), c.field, c.message]; word != ""])

# METADATA
# description: Text as one word of a shell command.
quote(text) := text if {
	regex.match(`^[\w./:@][\w./:@=,+-]*$`, text)
} else := sprintf("'%s'", [replace(text, "'", `'\''`)])

# METADATA
# description: A kubectl command on an object that has a kind, a namespace and a name.
kubectl(verb, r) := sprintf("kubectl %s%s %s %s", [_in_namespace(r.namespace), verb, quote(_type(r)), quote(r.name)])

# METADATA
# description: A kubectl command on the first object of a group.
kubectl_first(verb, crd, group) := kubectl(verb, {
	"group": "",
	"kind": crd.name,
	"namespace": concat("", array.slice(parts, 0, count(parts) - 1)),
	"name": parts[count(parts) - 1],
}) if {
	parts := split(group.names[0], "/")
}

# METADATA
# description: The safe order in which to leave a version.
migration(crd, version) := concat("\n", array.concat(_before_migration(crd, version), [
	sprintf("Move every manifest and controller off %s, and sync them with a CRD that still has it.", [version]),
	"Then rewrite the objects, move their managedFields and trim storedVersions, in that order:",
	sprintf("  kubectl glassgate migrate %s        # shows the plan", [quote(crd.name)]),
	sprintf("  kubectl glassgate migrate %s --yes", [quote(crd.name)]),
	"Then sync this change again.",
]))

# METADATA
# description: Whether a Kubernetes release, such as "1.34", is at or after another.
reached(release, other) if {
	release != ""
	other != ""
	semver.compare(sprintf("%s.0", [release]), sprintf("%s.0", [other])) >= 0
}

_before_migration(crd, version) := [step] if {
	crd.live.storage == version
	step := sprintf("First sync a CRD that keeps %s and has %s as its storage version.", [version, crd.next.storage])
} else := []

_in_namespace(namespace) := "" if {
	namespace == ""
} else := sprintf("-n %s ", [quote(namespace)])

_type(r) := trim_suffix(sprintf("%s.%s", [lower(r.kind), r.group]), ".")
