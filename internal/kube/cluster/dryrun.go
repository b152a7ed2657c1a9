package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// Write is a request to create, update or patch an object.
type Write struct {
	// Verb is create, update or patch.
	Verb            string
	Resource        schema.GroupVersionResource
	Namespace, Name string
	Body            []byte
	// PatchType is for a patch. A server-side apply is forced, as the engines force it.
	PatchType types.PatchType
	Manager   string
	// Strict refuses unknown fields, which are otherwise dropped.
	Strict bool
}

// DryRun asks whether the API server would take a write, and stores nothing. Only the error tells the outcome.
func (c *Client) DryRun(ctx context.Context, write Write) error {
	var request *rest.Request
	switch write.Verb {
	case "create":
		request = c.rest.Post().SetHeader("Content-Type", runtime.ContentTypeJSON)
	case "update":
		request = c.rest.Put().Name(write.Name).SetHeader("Content-Type", runtime.ContentTypeJSON)
	default:
		request = c.rest.Patch(write.PatchType).Name(write.Name)
	}
	request = at(request, write.Resource, write.Namespace).Param("dryRun", metav1.DryRunAll).Param("fieldManager", write.Manager)
	if write.PatchType == types.ApplyPatchType {
		request = request.Param("force", "true")
	}
	if write.Strict {
		request = request.Param("fieldValidation", metav1.FieldValidationStrict)
	}
	return request.Body(write.Body).Do(ctx).Error()
}

// May tells whether the caller has a right in a namespace, or with none in all.
// Asking first keeps refused writes out of the cluster's audit log.
func (c *Client) May(ctx context.Context, verb string, resource schema.GroupResource, namespace string) (bool, error) {
	review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: resource.Group, Resource: resource.Resource, Namespace: namespace},
	}}
	if err := c.review(ctx, authorizationv1.SchemeGroupVersion.WithResource("selfsubjectaccessreviews"), &review); err != nil {
		return false, fmt.Errorf("asking for the right to %s %s: %w", verb, resource, err)
	}
	return review.Status.Allowed, nil
}

// Caller is the user name under which the API server knows this client.
func (c *Client) Caller(ctx context.Context) (string, error) {
	var review authenticationv1.SelfSubjectReview
	err := c.review(ctx, authenticationv1.SchemeGroupVersion.WithResource("selfsubjectreviews"), &review)
	return review.Status.UserInfo.Username, err
}

// review sends a question, and fills in its answer.
func (c *Client) review(ctx context.Context, resource schema.GroupVersionResource, review any) error {
	body, _ := json.Marshal(review) // It is plain data.
	answer, err := at(c.rest.Post(), resource, "").SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).DoRaw(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, review)
}
