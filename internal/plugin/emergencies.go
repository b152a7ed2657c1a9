package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// checkReason gives a reason without the space around it, or says why it will not do.
func checkReason(reason string) (string, error) {
	reason = strings.TrimSpace(reason)
	switch length := utf8.RuneCountInString(reason); {
	case length == 0:
		return "", errors.New(`say why, with --reason "INC-123 a few words"`)
	case !utf8.ValidString(reason):
		return "", errors.New("the reason is not UTF-8 text")
	case length > v1alpha1.MaxReasonLength:
		return "", fmt.Errorf("the reason has %d characters, and the limit is %d", length, v1alpha1.MaxReasonLength)
	}
	return reason, nil
}

// scope is the object that the arguments name, or else the whole namespace.
func (s *session) scope(args []string) (v1alpha1.ObjectReference, error) {
	if len(args) > 0 {
		return s.object(args)
	}
	namespace, err := s.namespace()
	return namespaceReference(namespace), err
}

func namespaceReference(name string) v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{Version: "v1", Kind: "Namespace", Name: name}
}

func isNamespace(ref v1alpha1.ObjectReference) bool {
	return ref.APIGroup == "" && ref.Kind == "Namespace"
}

func scopeText(ref v1alpha1.ObjectReference) string {
	if isNamespace(ref) {
		return "all of namespace " + printable(ref.Name)
	}
	return printable(ref.String())
}

// emergencyNamespace is where the emergencies for an object are.
func (s *session) emergencyNamespace(ref v1alpha1.ObjectReference) string {
	if isNamespace(ref) {
		return ref.Name
	}
	return s.recordsNamespace(ref)
}

// emergencies lists a namespace's emergencies, open or not. An empty namespace means all.
func (s *session) emergencies(ctx context.Context, namespace string) ([]v1alpha1.Emergency, error) {
	c, err := s.client()
	if err != nil {
		return nil, err
	}
	var list v1alpha1.EmergencyList
	if err := c.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, explain("listing emergencies", err)
	}
	return list.Items, nil
}

func those(emergencies []v1alpha1.Emergency, wanted func(*v1alpha1.Emergency) bool) (found []v1alpha1.Emergency) {
	for i := range emergencies {
		if wanted(&emergencies[i]) {
			found = append(found, emergencies[i])
		}
	}
	return found
}

// latestOfEach leaves out each emergency that a later one of the same person, object and reason has extended.
func latestOfEach(emergencies []v1alpha1.Emergency) (latest []v1alpha1.Emergency) {
	emergencies = slices.Clone(emergencies)
	slices.SortStableFunc(emergencies, func(a, b v1alpha1.Emergency) int { return b.End().Compare(a.End()) })
	seen := map[[3]string]bool{}
	for _, emergency := range emergencies {
		key := [3]string{emergency.Spec.Person.Pattern(), emergency.Spec.Object.ID(), emergency.Spec.Reason}
		if !seen[key] {
			seen[key], latest = true, append(latest, emergency)
		}
	}
	return latest
}

// storeEmergency takes the person's next turn where the reason's own name is taken. known are the namespace's emergencies.
func (s *session) storeEmergency(ctx context.Context, emergency *v1alpha1.Emergency, known []v1alpha1.Emergency) error {
	c, err := s.client()
	if err != nil {
		return err
	}
	for turn := 1; ; turn++ {
		if !slices.ContainsFunc(known, func(other v1alpha1.Emergency) bool { return other.Name == emergency.Name }) {
			// A colleague may take the name in the same moment.
			switch err := c.Create(ctx, emergency); {
			case err == nil:
				s.remember(emergency.Namespace)
				return nil
			case !apierrors.IsAlreadyExists(err):
				return explain("opening the emergency", err)
			}
		}
		emergency.Name = emergency.Spec.Object.TurnName(emergency.Spec.Reason, emergency.Spec.Person, turn)
	}
}
