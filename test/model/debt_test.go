package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/test/harness"
)

// patience is shorter than the harness's, because all sequences wait for one that fails.
const patience = 90 * time.Second

// checkDebt waits until the records and the debt say what the model does.
func (s *sequence) checkDebt() error {
	if s.away || s.writes == 0 {
		return nil
	}
	live := s.manifest()
	if err := s.Client.Get(s.ctx, client.ObjectKeyFromObject(live), live); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	return harness.Poll(ctx, func(ctx context.Context) error {
		var debt v1alpha1.Debt
		if err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: s.ref.DebtName()}, &debt); client.IgnoreNotFound(err) != nil {
			return err
		}
		var changes v1alpha1.EmergencyChangeList
		if err := s.Client.List(ctx, &changes, client.MatchingLabels{v1alpha1.LabelObject: s.ref.ID()}); err != nil {
			return err
		}
		if err := s.checkRecords(changes.Items, debt.Status); err != nil {
			return err
		}
		if len(s.fixes) == 0 {
			return s.checkSettled(debt.Status)
		}
		return errors.Join(s.checkFields(debt.Status, live), s.checkLost(debt.Status))
	})
}

// checkRecords allows for more records than writes: the API server admits a write again after a conflict.
func (s *sequence) checkRecords(changes []v1alpha1.EmergencyChange, debt v1alpha1.DebtStatus) error {
	stored := 0
	for _, change := range changes {
		resolution := v1alpha1.Resolution(change.Labels[v1alpha1.LabelSettled])
		switch {
		case change.Status.Outcome == "":
			return fmt.Errorf("the record of %s is not confirmed", describe(change))
		case resolution == "" && len(s.fixes) == 0:
			return fmt.Errorf("nothing is owed, but the record of %s is open", describe(change))
		case resolution == "" && (debt.LastChange == nil || debt.LastChange.Before(&change.Spec.Time)):
			return fmt.Errorf("the debt does not show the record of %s", describe(change))
		case change.Status.Outcome != v1alpha1.OutcomeNotStored && resolution != v1alpha1.ResolutionNeverStored:
			stored++
		}
	}
	if stored < s.writes {
		return fmt.Errorf("%d writes were live, but only %d of %d records allow for that", s.writes, stored, len(changes))
	}
	return nil
}

func describe(change v1alpha1.EmergencyChange) string {
	text := string(change.Spec.Operation)
	for _, f := range change.Spec.Fields {
		if change.Spec.Operation == v1alpha1.OperationUpdate {
			text += " " + field.Describe(f)
		}
	}
	return text
}

// checkSettled allows for no debt at all: a fix can end before the controller has seen it.
func (s *sequence) checkSettled(debt v1alpha1.DebtStatus) error {
	if debt.Phase != "" && debt.Phase != v1alpha1.DebtSettled {
		return fmt.Errorf("nothing is owed, but the debt is %s", debt.Phase)
	}
	if s.ending != "" && debt.Settlement != nil && debt.Settlement.Resolution != s.ending {
		return fmt.Errorf("the debt ended as %+v, want %s", debt.Settlement, s.ending)
	}
	return nil
}

// checkFields checks that the debt has each fix with its live value, and nothing else.
func (s *sequence) checkFields(debt v1alpha1.DebtStatus, live *unstructured.Unstructured) error {
	if debt.Phase != v1alpha1.DebtOpen || debt.Operation != v1alpha1.OperationUpdate {
		return fmt.Errorf("the debt is %q for %q with the settlement %+v, want an open update", debt.Phase, debt.Operation, debt.Settlement)
	}
	shown := map[*setting]bool{}
	for _, owed := range debt.Fields {
		i := slices.IndexFunc(s.subject.settings, func(setting *setting) bool { return field.Under(owed.Path, setting.path) })
		if i < 0 || s.fixes[s.subject.settings[i]] == nil {
			return fmt.Errorf("the debt has %s, which is not owed", field.Describe(owed.FieldChange))
		}
		if !owed.Redacted && !field.IsNew(owed.FieldChange, at(live, owed.Path)) {
			return fmt.Errorf("the debt has %s, but %v is live", field.Describe(owed.FieldChange), at(live, owed.Path))
		}
		shown[s.subject.settings[i]] = true
	}
	for setting := range s.fixes {
		if !shown[setting] {
			return fmt.Errorf("the debt lacks %s", setting)
		}
	}
	return nil
}

func (s *sequence) checkLost(debt v1alpha1.DebtStatus) error {
	condition := meta.FindStatusCondition(debt.Conditions, v1alpha1.ConditionLost)
	reported := condition != nil && condition.Status == metav1.ConditionTrue
	if reported != s.lost || reported && condition.Reason != "FixLost" {
		return fmt.Errorf("that a fix is lost is %t, but the debt's condition is %+v", s.lost, condition)
	}
	return nil
}
