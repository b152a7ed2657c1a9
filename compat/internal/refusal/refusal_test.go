package refusal

import (
	"errors"
	"reflect"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/policies"
)

// test/gate has the answers of a real API server. These are the ones that it cannot bring about.
func TestOf(t *testing.T) {
	pods := schema.GroupResource{Resource: "pods"}
	status := func(code int32, message string) error {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
	}
	for want, errs := range map[Cause][]error{
		None: {nil, apierrors.NewAlreadyExists(pods, "a")},
		Caller: {
			status(403, `admission webhook "enforce.glassgate.dev" denied the request: it is managed by Git`),
			apierrors.NewForbidden(pods, "a", errors.New(`User "gate" cannot patch resource "pods"`)),
			apierrors.NewForbidden(pods, "a", errors.New("cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on")),
		},
		Admission: {
			apierrors.NewForbidden(pods, "a", errors.New("exceeded quota: small")),
			status(400, `admission webhook "a.example.com" denied the request: User "gate" is not the point`),
		},
		Unanswered: {
			errors.New("connection refused"), status(429, "too many requests"), apierrors.NewConflict(pods, "a", errors.New("it has changed")),
			status(500, `Internal error occurred: failed calling webhook "a.example.com": timeout`),
			status(400, `admission webhook "a.example.com" does not support dry run`),
			status(500, "failed to convert live object: conversion webhook for a failed"),
		},
		Invalid: {status(413, "Request entity too large"), status(500, "failed to create typed patch object")},
	} {
		for _, err := range errs {
			if got := Of(err).Cause; got != want {
				t.Errorf("%v: got cause %d, want %d", err, got, want)
			}
		}
	}
	got := Of(status(500, `failed to create typed live object (a/b; c/v1, Kind=D): .spec.key: expected string, got &value.valueUnstructured{Value:1234}`)).Unmergeable
	if want := []policies.Problem{{Field: "spec.key", Message: "expected string"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestWithoutValue(t *testing.T) {
	for message, want := range map[string]string{
		`Invalid value: {"env":[{"value":"a: hunter2"}]}: field is immutable`:       "field is immutable",
		`Invalid value: core.PodSpec{Env:"a}: hunter2", B:nil}: field is immutable`: "field is immutable",
		`Invalid value: "a: \"hunter2": must be lower case: a-z`:                    "must be lower case: a-z",
		`Invalid value: 70000: must be between 1 and 65535`:                         "must be between 1 and 65535",
		`Invalid value: "string": spec.a in body must be of type date: "hunter2"`:   "spec.a in body must be of type date",
		`Duplicate value: "hunter2"`:                                                "Duplicate value",
		"Required value":                                                            "Required value",
	} {
		if got := withoutValue(message); got != want {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}
