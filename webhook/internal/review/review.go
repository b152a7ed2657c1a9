// Package review reads admission reviews. Decoding is most of the cost of a
// decision, and the standard types would pass over each object three times.
package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	jsoniter "github.com/json-iterator/go"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/apply"
)

// Request is an admission request. Its objects lack status and managedFields.
type Request struct {
	UID               types.UID
	Kind              metav1.GroupVersionKind
	Resource          metav1.GroupVersionResource
	Subresource       string
	Namespace, Name   string
	Operation         admissionv1.Operation
	User              v1alpha1.Person
	DryRun            bool
	FieldManager      string
	Object, OldObject map[string]any
	// Orphaning marks a deletion that leaves the object's dependants.
	Orphaning bool
	// Managed and OldManaged are the objects' managedFields. Few decisions need them.
	Managed, OldManaged ManagedFields
}

// ManagedFields is an object's managedFields, still in JSON.
type ManagedFields []byte

// Owners decodes them. What cannot be decoded owns nothing.
func (m ManagedFields) Owners() apply.Owners {
	var entries []metav1.ManagedFieldsEntry
	if json.Unmarshal(m, &entries) != nil {
		return nil
	}
	return apply.OwnersOf(entries)
}

// Decode reads a review in one pass. Its errors quote nothing of the body,
// which may hold a Secret.
func Decode(body []byte) (*Request, error) {
	in := jsoniter.ConfigFastest.BorrowIterator(body)
	defer jsoniter.ConfigFastest.ReturnIterator(in)
	var request Request
	var version string
	in.ReadMapCB(func(in *jsoniter.Iterator, key string) bool {
		switch key {
		case "apiVersion":
			version = in.ReadString()
		case "request":
			in.ReadMapCB(request.read)
		default:
			in.Skip()
		}
		return in.Error == nil
	})
	switch {
	case in.Error != nil:
		return nil, errors.New("the body is not an AdmissionReview in JSON")
	case version != admissionv1.SchemeGroupVersion.String():
		return nil, fmt.Errorf("the review's apiVersion is not %s", admissionv1.SchemeGroupVersion)
	}
	return &request, request.validate()
}

func (r *Request) read(in *jsoniter.Iterator, key string) bool {
	switch key {
	case "uid":
		r.UID = types.UID(in.ReadString())
	case "kind":
		in.ReadVal(&r.Kind)
	case "resource":
		in.ReadVal(&r.Resource)
	case "subResource":
		r.Subresource = in.ReadString()
	case "namespace":
		r.Namespace = in.ReadString()
	case "name":
		r.Name = in.ReadString()
	case "operation":
		r.Operation = admissionv1.Operation(in.ReadString())
	case "dryRun":
		in.ReadVal(&r.DryRun)
	case "userInfo":
		r.User = readUser(in)
	case "options":
		var options struct {
			FieldManager      string
			PropagationPolicy metav1.DeletionPropagation
			OrphanDependents  bool
		}
		in.ReadVal(&options)
		r.FieldManager = options.FieldManager
		r.Orphaning = options.OrphanDependents || options.PropagationPolicy == metav1.DeletePropagationOrphan
	case "object":
		r.Object, r.Managed = readObject(in)
	case "oldObject":
		r.OldObject, r.OldManaged = readObject(in)
	default:
		in.Skip()
	}
	return in.Error == nil
}

func (r *Request) validate() error {
	var missing string
	switch {
	case r.UID == "":
		missing = "uid"
	case r.User.Name == "":
		missing = "userInfo.username"
	case r.Kind.Kind == "":
		missing = "kind"
	case r.Operation == "":
		missing = "operation"
	case r.Object == nil && (r.Operation == admissionv1.Create || r.Operation == admissionv1.Update):
		missing = "object"
	case r.OldObject == nil && r.Operation == admissionv1.Update:
		missing = "oldObject"
	default:
		return nil
	}
	return errors.New("the review has no request." + missing)
}

func readUser(in *jsoniter.Iterator) v1alpha1.Person {
	var user struct {
		Username, UID string
		Groups        []string
		Extra         map[string][]string
	}
	in.ReadVal(&user)
	return v1alpha1.Person{Name: user.Username, UID: user.UID, Groups: user.Groups, Extra: user.Extra}
}

// readObject leaves out the status, and does not decode managedFields. They are often most of an object.
func readObject(in *jsoniter.Iterator) (object map[string]any, managed ManagedFields) {
	readMetadata := func(in *jsoniter.Iterator, key string) (any, bool) {
		if key == "managedFields" {
			managed = in.SkipAndReturnBytes()
			return nil, false
		}
		return readValue(in), true
	}
	object = readMap(in, func(in *jsoniter.Iterator, key string) (any, bool) {
		switch key {
		case "status":
			in.Skip()
			return nil, false
		case "metadata":
			return readMap(in, readMetadata), true
		}
		return readValue(in), true
	})
	return object, managed
}

func readField(in *jsoniter.Iterator, _ string) (any, bool) { return readValue(in), true }

func readMap(in *jsoniter.Iterator, read func(in *jsoniter.Iterator, key string) (value any, keep bool)) map[string]any {
	if in.ReadNil() {
		return nil
	}
	fields := map[string]any{}
	in.ReadMapCB(func(in *jsoniter.Iterator, key string) bool {
		if value, keep := read(in, key); keep {
			fields[key] = value
		}
		return in.Error == nil
	})
	return fields
}

// readValue gives the types of unstructured objects, in which a whole number is an int64.
func readValue(in *jsoniter.Iterator) any {
	switch in.WhatIsNext() {
	case jsoniter.ObjectValue:
		return readMap(in, readField)
	case jsoniter.ArrayValue:
		items := []any{}
		in.ReadArrayCB(func(in *jsoniter.Iterator) bool {
			items = append(items, readValue(in))
			return in.Error == nil
		})
		return items
	case jsoniter.NumberValue:
		return readNumber(in)
	default:
		return in.Read()
	}
}

func readNumber(in *jsoniter.Iterator) any {
	text := string(in.ReadNumber())
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		in.ReportError("number", "out of range")
	}
	return number
}
