// Package review reads admission reviews. Decoding is most of the cost of a
// decision, and the standard types would pass over each object three times.
package review

import (
	"errors"
	"fmt"
	"strconv"

	jsoniter "github.com/json-iterator/go"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/glassgate/glassgate/api/v1alpha1"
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
		var options struct{ FieldManager string }
		in.ReadVal(&options)
		r.FieldManager = options.FieldManager
	case "object":
		r.Object = readObject(in)
	case "oldObject":
		r.OldObject = readObject(in)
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

// readObject skips the two fields that no decision looks at. They are often most of an object.
func readObject(in *jsoniter.Iterator) map[string]any {
	return readMap(in, "status", func(in *jsoniter.Iterator, key string) any {
		if key == "metadata" {
			return readMap(in, "managedFields", readField)
		}
		return readValue(in)
	})
}

func readField(in *jsoniter.Iterator, _ string) any { return readValue(in) }

func readMap(in *jsoniter.Iterator, skip string, read func(*jsoniter.Iterator, string) any) map[string]any {
	if in.ReadNil() {
		return nil
	}
	fields := map[string]any{}
	in.ReadMapCB(func(in *jsoniter.Iterator, key string) bool {
		if skip != "" && key == skip {
			in.Skip()
		} else {
			fields[key] = read(in, key)
		}
		return in.Error == nil
	})
	return fields
}

// readValue gives the types of unstructured objects, in which a whole number is an int64.
func readValue(in *jsoniter.Iterator) any {
	switch in.WhatIsNext() {
	case jsoniter.ObjectValue:
		return readMap(in, "", readField)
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
