package compat

import (
	"context"
	"errors"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/glassgate/glassgate/compat/internal/predict"
	"github.com/glassgate/glassgate/compat/internal/snapshot"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/policies"
)

var services = schema.GroupVersionResource{Version: "v1", Resource: "services"}

func isConversionFailure(err error) bool {
	return err != nil && strings.Contains(err.Error(), "conversion webhook for")
}

// examineConversion asks the API server to convert. The gate never calls a webhook itself.
func (g *gatherer) examineConversion(ctx context.Context, s *crdState) error {
	facts := &s.facts.Conversion
	if s.live != nil {
		facts.Reconfigured = !equality.Semantic.DeepEqual(s.live.Spec.Conversion, s.next.Spec.Conversion)
	}
	if s.live != nil && s.live.Webhook() && facts.Error == "" {
		switch err := g.probe(ctx, s); {
		case isConversionFailure(err):
			facts.Error = shortenMiddle(err.Error())
		case errors.Is(err, snapshot.ErrLacking):
			s.facts.Unproven = append(s.facts.Unproven, policies.Doubt{Message: "Its conversion webhook was not tried: " + err.Error() + ".", Fix: "Take the snapshot with more rights."})
		case apierrors.IsForbidden(err):
			facts.Untried = s.facts.Action == actionUpdate
		case err != nil && !stranded.MatchString(err.Error()):
			return err
		}
	}
	if webhook := s.next.Spec.Conversion.Webhook; s.next.Webhook() && webhook != nil && webhook.ClientConfig != nil && webhook.ClientConfig.Service != nil {
		return g.examineService(ctx, s, webhook.ClientConfig.Service)
	}
	return nil
}

// probe reads an object at every served version, since a read at the version
// it is stored at shows nothing. Without a change to the CRD it lists nothing,
// and reads only objects that the sync applies.
func (g *gatherer) probe(ctx context.Context, s *crdState) error {
	if s.facts.Action == actionUpdate {
		for _, version := range s.live.Served() {
			if err := g.reader.ProbeConversion(ctx, s.live.Resource(version)); err != nil {
				return err
			}
		}
		return nil
	}
	for _, it := range s.objects {
		found := false
		for _, version := range s.live.Served() {
			object, err := g.reader.Get(ctx, s.live.Resource(version), it.facts.Namespace, it.object.GetName())
			if err != nil {
				return err
			}
			if found = object != nil; !found {
				break
			}
		}
		if found {
			break
		}
	}
	return nil
}

func (g *gatherer) examineService(ctx context.Context, s *crdState, ref *apiextensionsv1.ServiceReference) error {
	facts := &s.facts.Conversion
	facts.Service = ref.Namespace + "/" + ref.Name
	service, err := g.reader.Get(ctx, services, ref.Namespace, ref.Name)
	if err != nil && !isWithheld(err) {
		return err
	}
	if errors.Is(err, snapshot.ErrLacking) && (s.live == nil || facts.Reconfigured) {
		s.facts.Unproven = append(s.facts.Unproven, policies.Doubt{Message: "Its conversion webhook's Service was not looked for: " + err.Error() + ".", Fix: "Take the snapshot with more rights."})
	}
	isPruned := slices.Contains(g.Pruned, policies.Reference{Kind: "Service", Namespace: ref.Namespace, Name: ref.Name})
	facts.ServiceMissing = isPruned || service == nil && err == nil && !g.Offline
	neighbours := slices.DeleteFunc(slices.Clone(g.items), func(it *item) bool {
		return it.facts.Namespace != ref.Namespace || it.facts.Apply.Hook
	})
	for _, it := range neighbours {
		if it.facts.Group == "" && it.facts.Kind == "Service" && it.facts.Name == ref.Name {
			merged, _ := predict.Merge(kind.Of(it.object.GroupVersionKind()), it.live, it.object, it.facts.Apply)
			service, facts.ServiceMissing = &unstructured.Unstructured{Object: merged}, false
		}
	}
	if port := ptr.Deref(ref.Port, 443); service != nil && !isPruned && !hasPort(service, port) {
		facts.MissingPort = int(port)
	}
	for _, it := range neighbours {
		if !backs(it.object, ref.Name, service) {
			continue
		}
		if it.live == nil || !predict.Unchanged(kind.Of(it.object.GroupVersionKind()), it.live, it.object, it.facts.Apply) {
			facts.Repairs = append(facts.Repairs, it.facts.ID)
		}
	}
	return nil
}

// hasPort is true for a Service that is only a name in DNS, which passes any port on.
func hasPort(service *unstructured.Unstructured, number int32) bool {
	ports, _ := field.In(service.Object, field.Keys("spec", "ports")).([]any)
	return field.In(service.Object, field.Keys("spec", "type")) == "ExternalName" || slices.ContainsFunc(ports, func(port any) bool {
		return field.Equal(field.In(port, field.Keys("port")), number)
	})
}

// backs reports whether an object is a Service, its endpoints, or a workload
// behind it. If the Service is unknown, any workload may be.
func backs(object *unstructured.Unstructured, name string, service *unstructured.Unstructured) bool {
	switch object.GetKind() {
	case "Service", "Endpoints":
		return object.GetName() == name
	case "EndpointSlice":
		return object.GetLabels()["kubernetes.io/service-name"] == name
	}
	pods, isWorkload, _ := unstructured.NestedStringMap(object.Object, "spec", "template", "metadata", "labels")
	if !isWorkload || service == nil {
		return isWorkload
	}
	selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
	return len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(pods))
}
