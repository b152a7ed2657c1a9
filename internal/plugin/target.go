package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

const (
	// foldWait is how long the debt of a change that was just made may take to appear.
	foldWait = 10 * time.Second
	// glanceWait is how much of that a command waits which only shows a debt.
	glanceWait = 2 * time.Second
	pollEvery  = 200 * time.Millisecond
)

// objectArgs accepts one object, as KIND/NAME or KIND NAME.
func objectArgs(cmd *cobra.Command, args []string) error {
	if _, _, err := splitObject(args); err != nil {
		return fmt.Errorf("%w\nSee: %s --help", err, cmd.CommandPath())
	}
	return nil
}

// optionalObjectArgs accepts one object, or none.
func optionalObjectArgs(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return objectArgs(cmd, args)
}

func splitObject(args []string) (kind, name string, err error) {
	switch len(args) {
	case 1:
		kind, name, _ = strings.Cut(args[0], "/")
	case 2:
		kind, name = args[0], args[1]
	}
	if kind == "" || name == "" || strings.Contains(kind+name, "/") {
		return "", "", errors.New("name one object as KIND/NAME, such as deployment/checkout")
	}
	return kind, name, nil
}

// object resolves KIND/NAME as kubectl does, short names included. The object need not exist.
func (s *session) object(args []string) (v1alpha1.ObjectReference, error) {
	kind, name, err := splitObject(args)
	if err != nil {
		return v1alpha1.ObjectReference{}, err
	}
	mapping, err := s.mapping(kind)
	if err != nil {
		return v1alpha1.ObjectReference{}, err
	}
	gvk := mapping.GroupVersionKind
	ref := v1alpha1.ObjectReference{APIGroup: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Name: name}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		ref.Namespace, err = s.namespace()
	}
	return ref, err
}

func (s *session) mapping(kind string) (*meta.RESTMapping, error) {
	if _, err := s.restConfig(); err != nil {
		return nil, err
	}
	mapper, err := s.flags.ToRESTMapper()
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	var gvk schema.GroupVersionKind
	versioned, unversioned := schema.ParseResourceArg(strings.ToLower(kind))
	if versioned != nil {
		gvk, _ = mapper.KindFor(*versioned) // What looked like a version may be the start of the group.
	}
	if gvk.Empty() {
		gvk, err = mapper.KindFor(unversioned.WithVersion(""))
	}
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("the cluster has no resource type %q", kind)
	}
	if err != nil {
		return nil, fmt.Errorf("looking up the resource type %q: %w", kind, err)
	}
	mapping, err := mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return nil, fmt.Errorf("looking up the resource type %q: %w", kind, err)
	}
	return mapping, nil
}

// recordsNamespace is where an object's debt is.
func (s *session) recordsNamespace(ref v1alpha1.ObjectReference) string {
	if ref.Namespace == "" {
		return s.home
	}
	return ref.Namespace
}

// debt finds the debt of KIND/NAME, settled or not. debt/NAME names one
// directly, which also reaches the debt of a deleted namespace or kind. Where
// there is none, the error gives exit code 1.
func (s *session) debt(ctx context.Context, args []string) (*v1alpha1.Debt, error) {
	return s.findDebt(ctx, args, glanceWait)
}

// findDebt has patience only where a change may just have been made.
func (s *session) findDebt(ctx context.Context, args []string, patience time.Duration) (*v1alpha1.Debt, error) {
	ref, err := s.object(args)
	if err != nil {
		return nil, err
	}
	key := client.ObjectKey{Namespace: s.recordsNamespace(ref), Name: ref.DebtName()}
	if ref.APIGroup == v1alpha1.GroupVersion.Group && ref.Kind == "Debt" {
		key.Name = ref.Name
	}
	if name := s.followedDebt(ctx, ref); name != "" {
		key.Name = name
	}
	debt, err := s.awaitDebt(ctx, key, 0, owes)
	if err == nil && (debt == nil || !owes(debt)) && s.inEmergency(ctx, key.Namespace) {
		debt, err = s.awaitDebt(ctx, key, patience, owes)
	}
	if err != nil {
		return nil, err
	}
	if debt == nil {
		return nil, wanting("%s has no debt in namespace %s. To list those that there are:\n  %s",
			ref, key.Namespace, s.suggest(key.Namespace, "status"))
	}
	return s.upToDate(ctx, debt, time.Now().Add(patience))
}

// followedDebt names the open debt that has followed a generated object to this name, if there is one.
func (s *session) followedDebt(ctx context.Context, ref v1alpha1.ObjectReference) string {
	if _, generated := gitops.Unhashed(ref); !generated {
		return ""
	}
	debts, _ := s.debts(ctx, ref.Namespace) // Reading the object's own debt meets the same error.
	for i := range debts {
		if owes(&debts[i]) && debts[i].CurrentObject().ID() == ref.ID() {
			return debts[i].Name
		}
	}
	return ""
}

// openDebt is like debt, but a settled debt gives exit code 1 too.
func (s *session) openDebt(ctx context.Context, args []string) (*v1alpha1.Debt, error) {
	debt, err := s.findDebt(ctx, args, foldWait)
	switch {
	case err != nil:
		return nil, err
	case debt.Status.Phase == "":
		return nil, fmt.Errorf("the debt of %s is empty: glassgate's controller has not filled it in yet", debt.Spec.Object)
	case !owes(debt):
		return nil, wanting("%s owes nothing: its debt is settled", debt.Spec.Object)
	}
	return debt, nil
}

// inEmergency tells whether an emergency in a namespace is open, or has only just ended.
func (s *session) inEmergency(ctx context.Context, namespace string) bool {
	emergencies, err := s.emergencies(ctx, namespace)
	return err != nil || slices.ContainsFunc(emergencies, func(emergency v1alpha1.Emergency) bool {
		return emergency.End().Add(foldWait).After(s.now())
	})
}

func owes(debt *v1alpha1.Debt) bool {
	return debt.Status.Phase == v1alpha1.DebtOpen || debt.Status.Phase == v1alpha1.DebtProposed
}

// awaitDebt reads a debt until it is as wanted or the time is up, and returns
// what it read last: nil if there is no such debt.
func (s *session) awaitDebt(ctx context.Context, key client.ObjectKey, limit time.Duration, wanted func(*v1alpha1.Debt) bool) (*v1alpha1.Debt, error) {
	c, err := s.client()
	if err != nil {
		return nil, err
	}
	var debt *v1alpha1.Debt
	end := time.Now().Add(limit)
	err = wait.PollUntilContextCancel(ctx, pollEvery, true, func(ctx context.Context) (bool, error) {
		debt = &v1alpha1.Debt{}
		if err := c.Get(ctx, key, debt); err != nil {
			debt = nil
			return time.Now().After(end), client.IgnoreNotFound(err)
		}
		return wanted(debt) || time.Now().After(end), nil
	})
	if err != nil {
		return nil, explain("reading the debt", err)
	}
	return debt, nil
}

// live reads an object. It is nil if the object does not exist.
func (s *session) live(ctx context.Context, ref v1alpha1.ObjectReference) (*unstructured.Unstructured, error) {
	c, err := s.client()
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(ref.GroupVersionKind())
	err = c.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return object, nil
}

// kind goes on without a schema that cannot be read. A custom resource's defaults then look like changes.
func (s *session) kind(ctx context.Context, ref v1alpha1.ObjectReference) *kind.Kind {
	config, err := s.restConfig()
	if err != nil {
		return kind.Of(ref.GroupVersionKind())
	}
	catalog, err := kind.NewCatalog(config)
	if err != nil {
		return kind.Of(ref.GroupVersionKind())
	}
	k, _ := catalog.Kind(ctx, ref.GroupVersionKind())
	return k
}
