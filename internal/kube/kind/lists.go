package kind

import (
	"slices"

	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
)

// ListKeys returns the fields that identify an item of the list that names lead
// to. Names have no steps for list items. It is nil for a list that is atomic,
// a set, or unknown.
func (k *Kind) ListKeys(names []string) []string {
	if list := k.atomAt(names).List; list != nil {
		return slices.Clone(list.Keys)
	}
	return nil
}

// orderedLists names the lists in which an item depends on, or overrides, those
// before it. Custom resources that embed these lists keep their names.
var orderedLists = []string{
	"args", "command", "env", "envFrom", "initContainers", "restartPolicyRules",
	"nameservers", "searches", "mountOptions", "ipFamilies", "clusterIPs",
	"paths", "variables", "mutations", "firstAvailable",
}

// orderedIn is orderedLists for names that mean an ordered list only in one kind or field.
var orderedIn = map[string]string{
	"MutatingWebhookConfiguration": "webhooks", "podFailurePolicy": "rules", "successPolicy": "rules", "projected": "sources",
}

// unorderedLists names the atomic lists of built-in types that custom resources
// often embed, and whose order means nothing.
var unorderedLists = []string{
	"containers", "hostAliases", "imagePullSecrets", "matchExpressions", "nodeSelectorTerms", "ports",
	"tolerations", "topologySpreadConstraints", "volumeMounts", "volumes",
}

// Ordered tells whether the order of the list that names lead to can change what
// the object does. In a custom resource that also holds for a list of objects,
// such as routes or steps, unless its schema makes it a map or a set.
func (k *Kind) Ordered(names []string) bool {
	if len(names) == 0 {
		return false
	}
	holder, name := k.gvk.Kind, names[len(names)-1]
	if len(names) > 1 {
		holder = names[len(names)-2]
	}
	if slices.Contains(orderedLists, name) || orderedIn[holder] == name {
		return true
	}
	return k.custom != nil && !slices.Contains(unorderedLists, name) && k.isAtomicListOfObjects(names)
}

func (k *Kind) isAtomicListOfObjects(names []string) bool {
	list := k.atomAt(names).List
	if list == nil || list.ElementRelationship != smdschema.Atomic {
		return false
	}
	item, _ := k.mergeType().Schema.Resolve(list.ElementType)
	return item.Map != nil && item.Scalar == nil
}

// Granular tells whether the schema gives each field of the map that names lead
// to an owner of its own. For a list, it tells that of the fields of its items.
func (k *Kind) Granular(names []string) bool {
	atom := k.atomAt(names)
	if atom.List != nil {
		if atom.List.ElementRelationship == smdschema.Atomic {
			return false
		}
		atom, _ = k.mergeType().Schema.Resolve(atom.List.ElementType)
	}
	return atom.Map != nil && atom.Map.ElementRelationship != smdschema.Atomic
}

// atomAt returns the schema of the field that names lead to. It is empty if that is unknown.
func (k *Kind) atomAt(names []string) smdschema.Atom {
	root := k.mergeType()
	if root == nil {
		return smdschema.Atom{}
	}
	atom, _ := root.Schema.Resolve(root.TypeRef)
	for _, name := range names {
		if atom.Map == nil && atom.List != nil {
			atom, _ = root.Schema.Resolve(atom.List.ElementType)
		}
		if atom.Map == nil {
			return smdschema.Atom{}
		}
		next := atom.Map.ElementType
		if declared, found := atom.FindField(name); found {
			next = declared.Type
		}
		atom, _ = root.Schema.Resolve(next)
	}
	return atom
}
