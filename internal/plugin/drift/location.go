package drift

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// location is the way to a field. Unlike a field.Path it can lead into a
// list whose items have no key.
type location []step

type step struct {
	field.Step

	inList bool
	// index and item are those of the live list, or of Git's for an item that is missing.
	index int
	item  any
}

func fields(names ...string) location {
	var at location
	for _, name := range names {
		at = at.field(name)
	}
	return at
}

func (l location) field(name string) location {
	return append(slices.Clip(l), step{Step: field.Step{Key: name}})
}

func (l location) item(key field.Step, index int, item any) location {
	return append(slices.Clip(l), step{Step: key, inList: true, index: index, item: item})
}

func (l location) names() []string {
	names := []string{}
	for _, s := range l {
		if !s.inList {
			names = append(names, s.Key)
		}
	}
	return names
}

func (l location) String() string {
	var text strings.Builder
	for i, s := range l {
		part := field.Path{s.Step}.String()
		if s.inList && !s.IsItem() {
			part = "[" + strconv.Itoa(s.index) + "]"
		}
		if i > 0 && part[0] != '[' {
			text.WriteByte('.')
		}
		text.WriteString(part)
	}
	return text.String()
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// under tells whether a JSON pointer leads to the field, or to what holds it.
func (l location) under(pointer string) bool {
	own := ""
	for _, s := range l {
		if s.inList {
			own += "/" + strconv.Itoa(s.index)
		} else {
			own += "/" + pointerEscapes.Replace(s.Key)
		}
		if own == pointer {
			return true
		}
	}
	return false
}

// ownership is an object's managedFields, decoded.
type ownership []struct {
	manager *Manager
	fields  map[string]any
}

func ownershipOf(entries []metav1.ManagedFieldsEntry) ownership {
	owners := make(ownership, len(entries))
	for i, entry := range entries {
		owners[i].manager = &Manager{Name: entry.Manager}
		if entry.Time != nil {
			owners[i].manager.Time = new(entry.Time.UTC())
		}
		if entry.FieldsV1 != nil {
			_ = json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owners[i].fields) // The API server has checked it.
		}
	}
	return owners
}

// of finds who owns a field: the one who names it most closely, and of those the latest.
func (o ownership) of(at location) *Manager {
	var best *Manager
	deepest := 0
	for _, owner := range o {
		depth := ownedDepth(owner.fields, at)
		if depth > deepest || depth > 0 && depth == deepest && later(owner.manager, best) {
			best, deepest = owner.manager, depth
		}
	}
	return best
}

func later(a, b *Manager) bool { return a.Time != nil && (b.Time == nil || a.Time.After(*b.Time)) }

// ownedDepth is how many steps lead to the owned value that is, or holds, the field. It is 0 if there is none.
func ownedDepth(node map[string]any, at location) int {
	for depth, s := range at {
		if len(node) == 0 {
			return depth
		}
		if node = child(node, s); node == nil {
			return 0
		}
	}
	return len(at)
}

func child(node map[string]any, s step) map[string]any {
	if !s.inList {
		next, _ := node["f:"+s.Key].(map[string]any)
		return next
	}
	item, _ := s.item.(map[string]any)
	for name, next := range node {
		var key map[string]any
		if text, ok := strings.CutPrefix(name, "k:"); ok && json.Unmarshal([]byte(text), &key) == nil && holds(item, key) {
			next, _ := next.(map[string]any)
			return next
		}
	}
	return nil
}

func holds(item, key map[string]any) bool {
	for name, value := range key {
		if !field.Equal(item[name], value) {
			return false
		}
	}
	return true
}
