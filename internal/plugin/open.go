package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/incident"
	"github.com/glassgate/glassgate/internal/gitops"
)

func init() { register(openCommand) }

type openOptions struct {
	reason, length string
	namespaces     []string
}

func openCommand(s *session) *cobra.Command {
	var o openOptions
	cmd := &cobra.Command{
		Use:   "open [KIND/NAME] --reason TEXT",
		Short: "Open an emergency for some namespaces or one object, or join a colleague's incident",
		Long: `Open an emergency: for a while you may change what Git manages, with any tool.
It permits only you. Every change is recorded, and is owed to Git.

All emergencies with one reason are one incident. To join a colleague, give the same reason.`,
		Example: `  kubectl glassgate open -n shop --reason "INC-123 checkout is down"
  kubectl glassgate open --namespaces shop,pay --reason "INC-123 checkout is down"
  kubectl glassgate open -n shop deployment/checkout --reason "INC-123 checkout is down"`,
		Args:              optionalObjectArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return s.open(cmd.Context(), args, o) },
	}
	cmd.Flags().StringVar(&o.reason, "reason", "", "Why, such as a ticket and a few words (required)")
	cmd.Flags().StringSliceVar(&o.namespaces, "namespaces", nil, "Several namespaces, with commas between")
	cmd.Flags().StringVar(&o.length, "for", "", "How long it lasts, such as 30m. The default and the maximum are the cluster's")
	completeFlag(cmd, "namespaces", s.completeNamespaces)
	return cmd
}

// opening is one run of open.
type opening struct {
	*session

	args   []string
	person v1alpha1.Person
	reason string
	limits limits
	length time.Duration
	// known has the emergencies of each namespace, and colleagues are those who are in the incident there now.
	known      map[string][]v1alpha1.Emergency
	colleagues []string
}

// open goes on after a namespace that fails: the others are needed all the same.
func (s *session) open(ctx context.Context, args []string, options openOptions) (err error) {
	o := &opening{session: s, args: args, known: map[string][]v1alpha1.Emergency{}}
	if o.reason, err = checkReason(options.reason); err != nil {
		return err
	}
	refs, err := s.scopes(args, options.namespaces)
	if err != nil {
		return err
	}
	if o.person, err = s.whoami(ctx); err != nil {
		return err
	}
	if o.limits, err = s.limits(ctx); err != nil {
		return err
	}
	if o.length, err = o.limits.length(options.length); err != nil {
		return err
	}
	failures := make([]error, len(refs))
	for i, ref := range refs {
		failures[i] = o.look(ctx, s.emergencyNamespace(ref))
	}
	for i, ref := range refs {
		if failures[i] == nil {
			failures[i] = o.openOne(ctx, ref)
		}
	}
	if slices.Contains(failures, nil) {
		o.advise(refs)
	}
	return errors.Join(failures...)
}

// scopes are the namespaces of --namespaces, with that of -n, or else the one scope.
func (s *session) scopes(args, namespaces []string) (refs []v1alpha1.ObjectReference, err error) {
	if len(namespaces) == 0 {
		ref, err := s.scope(args)
		return append(refs, ref), err
	}
	if len(args) > 0 {
		return nil, errors.New("--namespaces opens whole namespaces: for one object, use -n")
	}
	for _, name := range append([]string{*s.flags.Namespace}, namespaces...) {
		switch ref := namespaceReference(strings.TrimSpace(name)); {
		case ref.Name == "" || slices.Contains(refs, ref):
		case len(validation.IsDNS1123Label(ref.Name)) > 0:
			return nil, fmt.Errorf("%q cannot be a namespace: give names with commas between, such as shop,pay", name)
		default:
			refs = append(refs, ref)
		}
	}
	if refs == nil {
		return nil, errors.New("--namespaces names none")
	}
	return refs, nil
}

func (o *opening) look(ctx context.Context, namespace string) (err error) {
	o.known[namespace], err = o.emergencies(ctx, namespace)
	for _, other := range o.known[namespace] {
		isIn := other.Spec.Reason == o.reason && other.IsOpen(o.now()) && !v1alpha1.IsPlaceholder(o.reason)
		if name := other.Spec.Person.Name; isIn && !other.Spec.Person.Is(o.person) && !slices.Contains(o.colleagues, name) {
			o.colleagues = append(o.colleagues, name)
		}
	}
	return err
}

// openOne takes repeating one's own command for no error. Someone who has left an incident can come back while others are in it.
func (o *opening) openOne(ctx context.Context, ref v1alpha1.ObjectReference) error {
	namespace := o.emergencyNamespace(ref)
	earlier := those(o.known[namespace], func(e *v1alpha1.Emergency) bool { return e.Spec.Reason == o.reason && e.Spec.Object.ID() == ref.ID() })
	own := latestOfEach(those(earlier, func(e *v1alpha1.Emergency) bool { return e.Spec.Person.Is(o.person) }))
	switch {
	case len(own) > 0 && own[0].IsOpen(o.now()):
		o.remember(namespace)
		o.printf("Your emergency on %s is already open, until %s.\n", scopeText(ref), o.when(own[0].End()))
		return nil
	case len(own) > 0 && o.colleagues == nil && canExtend(&own[0], o.now()):
		return wanting("your emergency on %s ran out at %s. For more time:\n  %s", scopeText(ref), o.when(own[0].End()), o.suggest(namespace, "extend"))
	case len(own) > 0 && o.colleagues == nil:
		return o.refuseReason(ref, "that incident is over on "+scopeText(ref))
	case len(earlier) > 0 && v1alpha1.IsPlaceholder(o.reason):
		return o.refuseReason(ref, "that is the placeholder, which joins no incident, and it has been used on "+scopeText(ref))
	}
	emergency := v1alpha1.NewEmergency(namespace, o.person, ref, o.reason, o.now(), o.length)
	if err := o.storeEmergency(ctx, emergency, o.known[namespace]); err != nil {
		return err
	}
	o.printf("Emergency open for %s on %s, until %s.\n", printable(o.person.Name), scopeText(ref), o.when(emergency.End()))
	o.warnIfUnmanaged(ctx, ref)
	return nil
}

func (o *opening) refuseReason(ref v1alpha1.ObjectReference, why string) error {
	namespace := o.emergencyNamespace(ref)
	fresh := incident.FreshReason(o.reason, func(reason string) bool {
		return slices.ContainsFunc(o.known[namespace], func(e v1alpha1.Emergency) bool { return e.Name == ref.EmergencyName(reason) })
	})
	return wanting("%s. Give a new reason:\n  %s", why, o.suggest(namespace, slices.Concat([]string{"open"}, o.args, []string{"--reason", fresh})...))
}

func (o *opening) advise(refs []v1alpha1.ObjectReference) {
	if o.colleagues != nil {
		o.printf("You are in one incident with %s.\n", printable(strings.Join(o.colleagues, ", ")))
	}
	if v1alpha1.IsPlaceholder(o.reason) {
		o.warnf("%s", incident.PlaceholderWarning)
	}
	command := o.suggest(o.emergencyNamespace(refs[0]), "close")
	if len(refs) > 1 {
		command = o.suggest("", "close", "-A")
	}
	o.printf("Your changes are recorded, and owed to Git. When you are done:\n  %s\n", command)
}

// warnIfUnmanaged catches a forgotten -n, after which every write would still be denied.
func (o *opening) warnIfUnmanaged(ctx context.Context, ref v1alpha1.ObjectReference) {
	if ref.Namespace == "" && !isNamespace(ref) || o.limits.guardsApplications && gitops.IsApplication(ref) {
		return
	}
	var namespace corev1.Namespace
	c, err := o.client()
	if err != nil || c.Get(ctx, client.ObjectKey{Name: o.emergencyNamespace(ref)}, &namespace) != nil {
		return // It is only a hint.
	}
	nothing := "nothing in it"
	if o.limits.guardsApplications {
		nothing += " but an Application"
	}
	if namespace.Labels[v1alpha1.LabelMode] == "" {
		o.warnf("glassgate does not manage namespace %s, so %s is denied or recorded. Did you mean another (-n)?", namespace.Name, nothing)
	}
}
