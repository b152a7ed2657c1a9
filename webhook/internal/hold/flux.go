package hold

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// showsGit tells that the write is Flux's server-side apply of what Git has, so that
// its entry in managedFields lists just what Git declares. Admission is not told how a
// write was sent. These have such an entry too, and own what the hold has kept:
//
//	kustomize-controller's takeover of a person's fields   is never a dry run
//	helm-controller's correction of drift                  changes its other entry
//	the hold's second call                                 is marked
func (d *decider) showsGit() bool {
	if !d.ByOwner || d.Final || d.IsRepeat || d.remade || !slices.ContainsFunc(d.IncomingOwners, d.isApplier) {
		return false
	}
	if d.DryRun || d.Manager != gitops.HelmManager {
		return d.DryRun
	}
	updates := func(owners apply.Owners) apply.Owners {
		return slices.DeleteFunc(slices.Clone(owners), func(owner apply.Owner) bool { return !d.isWriter(owner) || d.isApplier(owner) })
	}
	return slices.EqualFunc(updates(d.LiveOwners), updates(d.IncomingOwners), func(a, b apply.Owner) bool { return a.Fields.Equals(b.Fields) })
}

// applies tells that the apply itself gives a field its value, and does not only leave that alone.
func (d *decider) applies(path field.Path) bool {
	owners := d.IncomingOwners.Of(d.Incoming, path)
	if field.In(d.Incoming, path) == nil {
		return true
	}
	if len(owners) == 0 {
		// The apply has dropped the field, and the value is the default.
		return slices.ContainsFunc(d.LiveOwners.Of(d.Live, path), d.isApplier)
	}
	return d.leavesNothingToOthers(path)
}

func (d *decider) leavesNothingToOthers(path field.Path) bool {
	owners := d.IncomingOwners.Of(d.Incoming, path)
	if len(owners) > 0 && !slices.ContainsFunc(owners, d.isApplier) {
		return false
	}
	for step := range field.Parts(path, field.In(d.Incoming, path)) {
		if !d.leavesNothingToOthers(append(slices.Clip(path), step)) {
			return false
		}
	}
	return true
}

// KeepOwned returns the operation of a JSON Patch that leaves an applier all that it owned
// before a held write, or nil. Otherwise a held addition would have no owner, and outlast a discard.
func KeepOwned(manager string, live, incoming apply.Owners) map[string]any {
	isApplier := (&decider{Write: Write{Manager: manager}}).isApplier
	before, now := slices.IndexFunc(live, isApplier), slices.IndexFunc(incoming, isApplier)
	if before < 0 || now < 0 || live[before].APIVersion != incoming[now].APIVersion {
		return nil
	}
	both := incoming[now].Fields.Union(live[before].Fields)
	encoded, err := both.ToJSON()
	if err != nil || both.Equals(incoming[now].Fields) {
		return nil
	}
	return map[string]any{"op": "replace", "path": fmt.Sprintf("/metadata/managedFields/%d/fieldsV1", now), "value": json.RawMessage(encoded)}
}

// NoteDeclared notes on an object's records which of their values a manifest in Helm's record
// of a release has. A client-side upgrade sends nothing for an object that matches already.
func NoteDeclared(w Write, records []debt.Change) []*debt.Change {
	d := newDecider(w, records)
	if len(d.open) == 0 {
		return nil
	}
	d.fold(d.Changes)
	git := d.declared(w.Incoming)
	for _, e := range d.ledger.Differing() {
		if standing := git.Judge(d.ledger.Owed(e)); standing == debt.Paid || standing == debt.PartlyPaid {
			d.noteInGit(e, git)
		}
	}
	return d.Changes
}
