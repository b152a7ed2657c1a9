// Package postsync confirms that the CRDs of a sync have taken effect.
package postsync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/internal/kube/cluster"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

// The ids of the findings.
const (
	notEstablished    = "crd-not-established"
	wrongStorage      = "storage-version-mismatch"
	versionUnreadable = "version-unreadable"
	notProvable       = "not-provable"
)

const lookEvery = time.Second

type definition = apiextensionsv1.CustomResourceDefinition

// Confirm compares the CRDs among the manifests with the cluster, and returns
// how many there are. The API server, and a conversion webhook that has just
// started, have patience to catch up.
func Confirm(ctx context.Context, config *rest.Config, manifests []*unstructured.Unstructured, patience time.Duration) (findings []policies.Finding, crds int, err error) {
	client, err := cluster.Connect(ctx, config)
	if err != nil {
		return nil, 0, err
	}
	deadline := time.Now().Add(patience)
	for _, manifest := range manifests {
		if manifest.GroupVersionKind() != apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
			continue
		}
		intended, err := parse(manifest)
		if err != nil {
			return findings, crds, err
		}
		found, err := await(ctx, client, intended, deadline)
		if findings, crds = append(findings, found...), crds+1; err != nil {
			return findings, crds, err
		}
	}
	return findings, crds, nil
}

func parse(object *unstructured.Unstructured) (*definition, error) {
	var crd definition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
		return nil, fmt.Errorf("reading the CRD %s: %w", object.GetName(), err)
	}
	return &crd, nil
}

func await(ctx context.Context, client *cluster.Client, intended *definition, deadline time.Time) ([]policies.Finding, error) {
	for {
		findings, err := examine(ctx, client, intended)
		failed := slices.ContainsFunc(findings, func(f policies.Finding) bool { return f.Severity == policies.Block })
		if err != nil || !failed || !time.Now().Before(deadline) {
			return findings, err
		}
		select {
		case <-ctx.Done():
			return findings, context.Cause(ctx)
		case <-time.After(lookEvery):
		}
	}
}

func examine(ctx context.Context, client *cluster.Client, intended *definition) ([]policies.Finding, error) {
	object, err := client.Get(ctx, cluster.CRDs, "", intended.Name)
	if err != nil {
		return nil, err
	} else if object == nil {
		return []policies.Finding{block(notEstablished, intended, "The CRD is not in the cluster.", "Apply it, or find out what deleted it.")}, nil
	}
	live, err := parse(object)
	if err != nil {
		return nil, err
	}
	if problem := whyNotEstablished(live); problem != "" {
		return []policies.Finding{block(notEstablished, intended, problem, "kubectl describe crd "+text.Quote(live.Name))}, nil
	}
	findings, err := read(ctx, client, intended, live)
	want, _ := apihelpers.GetCRDStorageVersion(intended)
	if got, _ := apihelpers.GetCRDStorageVersion(live); got != want {
		findings = append(findings, block(wrongStorage, intended,
			fmt.Sprintf("Objects are stored at %s, but the manifest says %s.", got, want),
			"Something else writes this CRD, or the sync skipped it. See who wrote it last:\n  kubectl get crd "+text.Quote(live.Name)+" --show-managed-fields -o yaml"))
	}
	return findings, err
}

func whyNotEstablished(live *definition) string {
	if live.DeletionTimestamp != nil {
		return "The CRD is being deleted."
	}
	// An established CRD stays so when the new names of an update are refused.
	if names := apihelpers.FindCRDCondition(live, apiextensionsv1.NamesAccepted); names != nil && names.Status == apiextensionsv1.ConditionFalse {
		return "The API server does not accept its names: " + names.Message
	}
	if !apihelpers.IsCRDConditionTrue(live, apiextensionsv1.Established) {
		return "The API server has not established the CRD."
	}
	return ""
}

// read lists the objects at each version that is meant to be served. Without a
// webhook every version decodes alike, so one whole list is enough.
func read(ctx context.Context, client *cluster.Client, intended, live *definition) ([]policies.Finding, error) {
	var findings []policies.Finding
	converted := live.Spec.Conversion != nil && live.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
	listed := false
	for _, version := range intended.Spec.Versions {
		if !version.Served {
			continue
		}
		resource := schema.GroupVersionResource{Group: live.Spec.Group, Version: version.Name, Resource: live.Spec.Names.Plural}
		var err error
		if converted || !listed {
			err = client.List(ctx, resource, func([]byte) {})
		} else {
			err = client.Probe(ctx, resource)
		}
		if converted && err == nil {
			err = client.ProbeConversion(ctx, resource)
		}
		_, answered := errors.AsType[*apierrors.StatusError](err)
		switch {
		case err == nil:
			listed = true
		case apierrors.IsForbidden(err):
			// No right can have been granted yet for a CRD that this sync brought.
			return append(findings, policies.Finding{
				Rule: notProvable, Severity: policies.Warn, Object: live.Name, Message: "Its objects were not read: " + err.Error(),
			}), nil
		case !answered || apierrors.IsUnauthorized(err):
			return findings, err
		default:
			fix := "kubectl get " + text.Quote(resource.Resource+"."+resource.Version+"."+resource.Group) + " --all-namespaces"
			if converted {
				fix = "Mend the conversion webhook, until this works:\n  " + fix
			}
			findings = append(findings, block(versionUnreadable, intended, fmt.Sprintf("Objects cannot be read at %s: %v", version.Name, err), fix))
		}
	}
	return findings, nil
}

func block(rule string, crd *definition, message, fix string) policies.Finding {
	return policies.Finding{Rule: rule, Severity: policies.Block, Object: crd.Name, Message: message, Fix: fix}
}
