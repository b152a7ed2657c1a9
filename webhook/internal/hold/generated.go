package hold

import (
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
)

// Lineage picks a generated object's records from the open ones of its
// namespace. They are those that have followed the object to its name. With
// inherit, they are otherwise those of the object that it takes the place of.
//
//	records on          now named     a write to settings-C
//	settings-A          settings-C    gets these
//	settings-B          settings-B    else inherits these
//	other-A             other-A       never these
func Lineage(object v1alpha1.ObjectReference, application *v1alpha1.ApplicationReference, open []debt.Change, inherit bool) []debt.Change {
	family, _ := gitops.Unhashed(object)
	byFirstName := map[string][]debt.Change{}
	for _, change := range open {
		subject := debt.Subject(&change.Spec)
		if other, generated := gitops.Unhashed(subject); generated && other.ID() == family.ID() {
			byFirstName[subject.Name] = append(byFirstName[subject.Name], change)
		}
	}
	var heir []debt.Change
	var latest *debt.Change
	for _, records := range byFirstName {
		changes := debt.Open(records)
		if debt.Current(changes).Name == object.Name {
			return records
		}
		foreign := slices.ContainsFunc(changes, func(change *debt.Change) bool {
			return application != nil && change.Spec.Application != nil && *change.Spec.Application != *application
		})
		last := changes[len(changes)-1]
		newer := latest == nil || last.Spec.Time.After(latest.Spec.Time.Time)
		if inherit && !foreign && newer && debt.Operation(changes) == v1alpha1.OperationUpdate {
			heir, latest = records, last
		}
	}
	return heir
}
