package apply

import (
	"slices"
	"strconv"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// Location is the way to a field. Unlike a field.Path it can lead into a list
// whose items have no key.
type Location []Step

// Step leads into a map or a list. For an item with no key, field.Step is empty.
type Step struct {
	field.Step

	InList bool
	// Index is that of the live list, or of the manifest's for an item that is missing.
	Index int
}

// Fields is the location through nested maps.
func Fields(names ...string) Location {
	var at Location
	for _, name := range names {
		at = at.Field(name)
	}
	return at
}

// Field is the location of a field of the map at l.
func (l Location) Field(name string) Location {
	return append(slices.Clip(l), Step{Step: field.Step{Key: name}})
}

// Item is the location of an item of the list at l.
func (l Location) Item(key field.Step, index int) Location {
	return append(slices.Clip(l), Step{Step: key, InList: true, Index: index})
}

// Names are the field names on the way, without list items.
func (l Location) Names() []string {
	names := []string{}
	for _, step := range l {
		if !step.InList {
			names = append(names, step.Key)
		}
	}
	return names
}

// Path leads to the field or, if an item on the way has no key, to that item's list.
func (l Location) Path() field.Path {
	var path field.Path
	for _, step := range l {
		if step.InList && !step.IsItem() {
			break
		}
		path = append(path, step.Step)
	}
	return path
}

// In returns the value that an object has at the location, or nil.
func (l Location) In(object map[string]any) any {
	var value any = object
	for _, step := range l {
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		index := step.Index
		if step.IsItem() {
			index = slices.IndexFunc(items, step.Matches)
		}
		switch {
		case !step.InList:
			value = fields[step.Key]
		case 0 <= index && index < len(items):
			value = items[index]
		default:
			return nil
		}
	}
	return value
}

// String prints it as a field.Path, with the index of an item that has no key.
func (l Location) String() string {
	var text strings.Builder
	for i, step := range l {
		part := field.Path{step.Step}.String()
		if step.InList && !step.IsItem() {
			part = "[" + strconv.Itoa(step.Index) + "]"
		}
		if i > 0 && part[0] != '[' {
			text.WriteByte('.')
		}
		text.WriteString(part)
	}
	return text.String()
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Under tells whether a JSON pointer leads to the field, or to what holds it.
func (l Location) Under(pointer string) bool {
	own := ""
	for _, step := range l {
		if step.InList {
			own += "/" + strconv.Itoa(step.Index)
		} else {
			own += "/" + pointerEscapes.Replace(step.Key)
		}
		if own == pointer {
			return true
		}
	}
	return false
}
