package plugin

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/incident"
)

func init() { register(extendCommand) }

func extendCommand(s *session) *cobra.Command {
	var length string
	var all bool
	cmd := &cobra.Command{
		Use:   "extend [KIND/NAME]",
		Short: "Give your emergencies more time",
		Long: `Give your own emergencies more time, in the same incident. Each extension is a new record.
It also brings back one that ran out in the last four hours, but none that you closed.`,
		Example: `  kubectl glassgate extend -n shop
  kubectl glassgate extend -A --for 2h`,
		Args:              optionalObjectArgs,
		ValidArgsFunction: s.completeDebts,
		RunE:              func(cmd *cobra.Command, args []string) error { return s.extend(cmd.Context(), args, length, all) },
	}
	cmd.Flags().StringVar(&length, "for", "", "How much time to add. The default, and how far ahead an emergency may end, are the cluster's")
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "Extend your emergencies in every namespace")
	return cmd
}

func (s *session) extend(ctx context.Context, args []string, lengthFlag string, all bool) error {
	person, err := s.whoami(ctx)
	if err != nil {
		return err
	}
	limits, err := s.limits(ctx)
	if err != nil {
		return err
	}
	length, err := limits.length(lengthFlag)
	if err != nil {
		return err
	}
	own, err := s.selectOwn(ctx, person, args, all)
	if err != nil {
		return err
	}
	now := s.now().Truncate(time.Second)
	due := toExtend(own.chosen, now)
	if len(due) == 0 {
		return wanting("you have no emergency to extend %s. To open one:\n  %s", own.where,
			s.suggest(own.namespace, slices.Concat([]string{"open"}, args, []string{"--reason", v1alpha1.PlaceholderReason})...))
	}
	var failures []error
	for _, old := range due {
		left := max(old.End().Sub(now), 0)
		next := v1alpha1.NewEmergency(old.Namespace, person, old.Spec.Object, old.Spec.Reason, now, min(left+length, limits.maxDuration))
		if !next.End().After(old.End()) {
			s.printf("Your emergency on %s is open until %s, which is as far ahead as this cluster allows.\n", scopeText(old.Spec.Object), s.when(old.End()))
			continue
		}
		known := those(own.listed, func(e *v1alpha1.Emergency) bool { return e.Namespace == old.Namespace })
		if err := s.storeEmergency(ctx, next, known); err != nil {
			failures = append(failures, err)
			continue
		}
		s.printf("Extended your emergency on %s until %s: %s\n", scopeText(old.Spec.Object), s.when(next.End()), printable(old.Spec.Reason))
	}
	return errors.Join(failures...)
}

func canExtend(emergency *v1alpha1.Emergency, now time.Time) bool {
	return !emergency.Spec.Closed && now.Sub(emergency.End()) < incident.Lull
}

// toExtend picks from a person's emergencies those of the incidents that they are in, or else of the one that they were in last.
func toExtend(own []v1alpha1.Emergency, now time.Time) []v1alpha1.Emergency {
	recent := those(latestOfEach(own), func(e *v1alpha1.Emergency) bool { return canExtend(e, now) })
	var incidents []v1alpha1.Incident
	for i := range recent {
		if i == 0 || recent[i].IsOpen(now) {
			incidents = append(incidents, recent[i].Incident())
		}
	}
	return those(recent, func(e *v1alpha1.Emergency) bool { return slices.Contains(incidents, e.Incident()) })
}
