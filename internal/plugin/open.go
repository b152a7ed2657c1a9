package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func init() { register(openCommand) }

func openCommand(s *session) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "open [KIND/NAME] --reason TEXT",
		Short: "Open an emergency for a whole namespace, or for one object",
		Long: `Open an emergency: for one hour you may change what Git manages, with any tool.
It permits only you. Every change is recorded, and is owed to Git.`,
		Example: `  kubectl glassgate open -n shop --reason "INC-123 checkout is down"
  kubectl glassgate open -n shop deployment/checkout --reason "INC-123 checkout is down"`,
		Args:              optionalObjectArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return s.open(cmd.Context(), args, reason) },
	}
	cmd.Flags().StringVar(&reason, "reason", "", "Why, such as a ticket and a few words (required)")
	return cmd
}

func (s *session) open(ctx context.Context, args []string, reason string) error {
	reason, err := checkReason(reason)
	if err != nil {
		return err
	}
	ref, err := s.scope(args)
	if err != nil {
		return err
	}
	person, err := s.whoami(ctx)
	if err != nil {
		return err
	}
	emergency, err := s.createEmergency(ctx, person, ref, reason)
	if apierrors.IsAlreadyExists(err) {
		return s.reasonUsed(ctx, person, ref, args, reason)
	}
	if err != nil {
		return err
	}
	s.printf("Emergency open for %s on %s, until %s.\n", printable(person.Name), scopeText(ref), s.when(emergency.End()))
	s.printf("Your changes are recorded, and owed to Git. When you are done:\n  %s\n", s.suggest(emergency.Namespace, "close"))
	s.warnIfUnmanaged(ctx, ref)
	return nil
}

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

func (s *session) createEmergency(ctx context.Context, person v1alpha1.Person, ref v1alpha1.ObjectReference, reason string) (*v1alpha1.Emergency, error) {
	c, err := s.client()
	if err != nil {
		return nil, err
	}
	emergency := v1alpha1.NewEmergency(s.emergencyNamespace(ref), person, ref, reason, s.now())
	if err := c.Create(ctx, emergency); err != nil {
		return nil, explain("opening the emergency", err)
	}
	return emergency, nil
}

// reasonUsed answers a second `open` with one reason. Repeating one's own
// command is no error. Anyone else, or anyone later, is offered a new reason.
func (s *session) reasonUsed(ctx context.Context, person v1alpha1.Person, ref v1alpha1.ObjectReference, args []string, reason string) error {
	namespace := s.emergencyNamespace(ref)
	emergencies, err := s.emergencies(ctx, namespace)
	if err != nil {
		return err
	}
	byName := map[string]v1alpha1.Emergency{}
	for _, emergency := range emergencies {
		byName[emergency.Name] = emergency
	}
	first := byName[ref.EmergencyName(reason)]
	if first.Spec.Person.Is(person) && first.IsOpen(s.now()) {
		s.printf("Your emergency on %s is already open, until %s.\n", scopeText(ref), s.when(first.End()))
		return nil
	}
	fresh := reason
	for n := 2; byName[ref.EmergencyName(fresh)].Name != ""; n++ {
		fresh = fmt.Sprintf("%.*s (%d)", v1alpha1.MaxReasonLength-10, reason, n)
	}
	command := append(append([]string{"open"}, args...), "--reason", fresh)
	return wanting("%s has used that reason on %s, and a reason opens only one emergency. Use a new one:\n  %s",
		printable(first.Spec.Person.Name), scopeText(ref), s.suggest(namespace, command...))
}

// warnIfUnmanaged catches a forgotten -n, after which every write would still be denied.
func (s *session) warnIfUnmanaged(ctx context.Context, ref v1alpha1.ObjectReference) {
	if ref.Namespace == "" && !isNamespace(ref) {
		return
	}
	var namespace corev1.Namespace
	c, err := s.client()
	if err != nil || c.Get(ctx, client.ObjectKey{Name: s.emergencyNamespace(ref)}, &namespace) != nil {
		return // It is only a hint.
	}
	if namespace.Labels[v1alpha1.LabelMode] == "" {
		_, _ = fmt.Fprintf(s.ErrOut, "Warning: glassgate does not manage namespace %s, so nothing in it is denied or recorded. Did you mean another (-n)?\n", namespace.Name)
	}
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
