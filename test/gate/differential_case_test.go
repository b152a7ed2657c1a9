package gate

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// upgrade is one generated sync: a CRD, its objects, and what the sync makes of them.
type upgrade struct {
	seed  uint64
	group string
	// history has the CRD as it was when the objects were made, and perhaps once more with another storage version.
	history []*unstructured.Unstructured
	next    *unstructured.Unstructured
	// options is the value of each manifest's sync-options annotation.
	options string
	objects []subject
}

// subject is one object. Git deploys it, and a colleague's tool may own spec.other.
type subject struct {
	name string
	// before is nil for a new object, and after for one that this sync does not have.
	before, after *unstructured.Unstructured
	// serverSide says how Git deployed it.
	serverSide bool
	// otherVersion is empty if there is no other manager.
	otherVersion string
	otherApplies bool
}

// servedVersion is an entry of spec.versions.
type servedVersion struct {
	name            string
	served, storage bool
	spec            object
}

const (
	clientSide = ""
	serverSide = "ServerSideApply=true"
	replace    = "Replace=true"
	force      = "Replace=true,Force=true"
)

func newUpgrade(seed uint64) *upgrade {
	g := generator{rand.New(rand.NewPCG(seed, 2))}
	u := &upgrade{seed: seed, group: fmt.Sprintf("d%d.example.com", seed), options: pick(g, clientSide, clientSide, serverSide, serverSide, serverSide, replace, force)}
	versions := g.liveVersions()
	u.history = append(u.history, u.crd(versions))
	first := slices.Clone(versions)
	if len(versions) == 2 && g.IntN(6) == 0 {
		versions[0].storage, versions[1].storage = versions[1].storage, versions[0].storage
		u.history = append(u.history, u.crd(versions))
	}
	next := g.nextVersions(versions)
	u.next = u.crd(next)
	for i := range 1 + g.IntN(3) {
		u.objects = append(u.objects, g.subject(u, fmt.Sprint("w", i), first, next))
	}
	return u
}

func (g generator) liveVersions() []servedVersion {
	spec := g.objectSchema(1)
	maps.Copy(spec["properties"].(object), object{
		"other": object{"type": "string"},
		"ports": object{"type": "array", "maxItems": int64(8), "items": object{
			"type": "object", "required": []any{"name"}, "properties": object{"name": object{"type": "string"}, "port": object{"type": "integer"}},
		}},
		"template": object{"type": "object", "x-kubernetes-embedded-resource": true, "properties": object{"data": object{"type": "string"}}},
	})
	if g.IntN(2) == 0 {
		keyByName(spec)
	}
	if g.IntN(2) == 0 {
		return []servedVersion{{"v1", true, true, spec}}
	}
	newer, storesNewer := runtime.DeepCopyJSON(spec), g.IntN(3) > 0
	if storesNewer && g.IntN(3) == 0 {
		newer["properties"].(object)["policy"] = object{"type": "string", "default": "deny"}
	}
	return []servedVersion{{"v1", true, !storesNewer, spec}, {"v2", true, storesNewer, newer}}
}

func property(spec object, name string) object {
	found, _ := spec["properties"].(object)[name].(object)
	if found == nil {
		return object{} // It was removed, and an edit of it is lost.
	}
	return found
}

func keyByName(spec object) {
	maps.Copy(property(spec, "ports"), object{"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": []any{"name"}})
}

func (g generator) nextVersions(live []servedVersion) []servedVersion {
	next := slices.Clone(live)
	edit, everywhere := g.schemaEdit(), g.IntN(4) > 0
	for i := range next {
		next[i].spec = runtime.DeepCopyJSON(next[i].spec)
		if everywhere || i == len(next)-1 {
			edit(next[i].spec)
		}
	}
	last := next[len(next)-1]
	switch g.IntN(10) {
	case 0:
		next = append(next, servedVersion{"v3", true, false, last.spec})
	case 1:
		for i := range next {
			next[i].storage = false
		}
		next = append(next, servedVersion{"v3", true, true, last.spec})
	case 2:
		next[0].served = len(next) == 1
	case 3:
		last.storage = true
		next = []servedVersion{last}
	}
	return next
}

// schemaEdit does the same to each schema that it is given.
func (g generator) schemaEdit() func(spec object) {
	seed := g.Uint64()
	return pick(g,
		func(object) {},
		func(spec object) { spec["properties"].(object)["added"] = object{"type": "string"} },
		func(spec object) { spec["properties"].(object)["added"] = object{"type": "string", "default": "new"} },
		func(spec object) { generator{rand.New(rand.NewPCG(seed, 3))}.change(property(spec, "a")) },
		func(spec object) { generator{rand.New(rand.NewPCG(seed, 3))}.change(spec) },
		func(spec object) { delete(spec["properties"].(object), "b") },
		func(spec object) { delete(spec["properties"].(object), "other") },
		func(spec object) {
			spec["properties"].(object)["a"] = generator{rand.New(rand.NewPCG(seed, 3))}.schema(1)
		},
		func(spec object) { spec["required"] = []any{"other"} },
		keyByName,
		func(spec object) {
			ports := property(spec, "ports")
			delete(ports, "x-kubernetes-list-map-keys")
			ports["x-kubernetes-list-type"], ports["items"].(object)["x-kubernetes-map-type"] = "set", "atomic"
		},
		func(spec object) {
			spec["x-kubernetes-validations"] = []any{object{"rule": "has(self.ports) == has(oldSelf.ports)"}}
		},
	)
}

func (g generator) spec(schema object) object {
	spec := g.value(schema).(object)
	if g.IntN(2) == 0 && len(property(schema, "ports")) > 0 {
		spec["ports"] = []any{object{"name": "http", "port": int64(80)}, object{"name": pick(g, "https", "grpc")}}
	}
	if g.IntN(5) == 0 && len(property(schema, "template")) > 0 {
		spec["template"] = object{"apiVersion": "v1", "kind": "Note", "metadata": object{"name": "a", "labels": object{"a": "b"}}, "data": "text"}
	}
	return spec
}

func (g generator) subject(u *upgrade, name string, live, next []servedVersion) subject {
	own := pick(g, live...)
	s := subject{name: name, before: u.manifest(name, own.name, g.spec(own.spec)), serverSide: u.options == serverSide}
	if g.IntN(5) == 0 {
		s.serverSide = !s.serverSide
	}
	if g.IntN(2) == 0 {
		s.otherVersion, s.otherApplies = pick(g, live...).name, g.IntN(2) == 0
	}
	target := pick(g, next...)
	if at := slices.IndexFunc(next, func(v servedVersion) bool { return v.name == own.name && v.served }); at >= 0 && g.IntN(3) > 0 {
		target = next[at]
	}
	spec := runtime.DeepCopyJSON(s.before.Object["spec"].(object))
	if g.IntN(2) == 0 {
		spec = g.spec(target.spec)
	}
	switch g.IntN(14) {
	case 0:
		spec[pick(g, "a", "b", "ports", "retired")] = nil
	case 1:
		spec["ports"] = []any{object{"name": "http", pick(g, "port", "retired"): nil}}
	case 2:
		spec["ports"] = []any{object{"name": "http"}, object{"name": "http", "port": int64(1)}}
	}
	s.after = u.manifest(name, target.name, spec)
	switch g.IntN(8) {
	case 0, 1:
		s.after = nil
	case 2:
		s.before, s.otherVersion = nil, ""
	}
	return s
}

func (u *upgrade) manifest(name, version string, spec object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: object{
		"apiVersion": u.group + "/" + version, "kind": "Widget", "spec": spec,
		"metadata": object{"name": name, "namespace": "default", "annotations": object{"argocd.argoproj.io/sync-options": u.options}},
	}}
}

func (u *upgrade) crd(versions []servedVersion) *unstructured.Unstructured {
	var entries []any
	for _, v := range versions {
		entries = append(entries, versionOf(v.name, v.served, v.storage, v.spec))
	}
	return &unstructured.Unstructured{Object: object{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": object{"name": "widgets." + u.group, "annotations": object{"argocd.argoproj.io/sync-options": serverSide}},
		"spec":     object{"group": u.group, "scope": "Namespaced", "names": object{"plural": "widgets", "kind": "Widget"}, "versions": entries},
	}}
}
