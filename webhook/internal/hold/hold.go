// Package hold decides what an engine's write may not undo, and what the write
// shows of the object's changes. It does no I/O. docs/hold.md has the promises that it keeps.
package hold

import (
	"context"
	"slices"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// Write is an engine's request to change an object.
type Write struct {
	Time   time.Time
	Object v1alpha1.ObjectReference
	Kind   *kind.Kind
	// Engine is the user name, and Manager the field manager.
	Engine, Manager string
	// Live is nil for a creation, and Incoming for a deletion.
	Live, Incoming             map[string]any
	LiveOwners, IncomingOwners apply.Owners
	Sealer                     field.Sealer
	// Final is set once every mutating webhook has had its turn, and the API
	// server has found the object valid. Before that, Git's old value can look
	// like a new one, and a write that Git would win may yet be refused.
	Final bool
	// DryRun is set if nothing will be stored.
	DryRun bool
	// IsRepeat is set if the hold has changed this write already, so that it no longer shows Git.
	IsRepeat bool
	// ByOwner is set if the writer is the very account that deploys the object.
	ByOwner bool
	// Hazard says what the engine may destroy if the write is denied.
	Hazard string
	// HasHistory is set if the records include the settled ones.
	HasHistory bool
}

// Decision is what becomes of a write.
type Decision struct {
	// Denied is the creation or the deletion that the write would undo.
	Denied *debt.Change
	// Held is the object to store in place of the incoming one, or nil. Kept are the fixes that it has.
	Held map[string]any
	Kept []*debt.Entry
	// Lost are the fixes that the write takes away.
	Lost []Lost
	// Changes are the records, with what the write shows of them in Seen and Missed.
	Changes []*debt.Change
	// NeedsHistory is set if settled records could lead to another decision.
	NeedsHistory bool
	// NeedsFinal is set if there will be something to note or to tell once the write is final.
	NeedsFinal bool
}

// Lost is a fix that a write takes away.
type Lost struct {
	v1alpha1.Loss
	Change *debt.Change
}

type decider struct {
	Write
	Decision
	// open are the unsettled ones of Changes.
	open   []*debt.Change
	ledger debt.Ledger
	// secrets are the paths at which the records have sensitive values.
	secrets []string
	// remade is set if Live is not the object itself, but made up of the write and the records.
	remade bool
}

// Decide takes a write and the records of its object.
func Decide(ctx context.Context, w Write, records []debt.Change) Decision {
	d := newDecider(w, records)
	if len(d.open) > 0 {
		d.decide(ctx)
	}
	d.NeedsHistory = d.NeedsHistory && !w.HasHistory
	return d.Decision
}

func newDecider(w Write, records []debt.Change) *decider {
	d := &decider{Write: w, Decision: Decision{Changes: debt.Open(records)}}
	for _, change := range d.Changes {
		if change.Status.Settlement == nil && debt.WhyNotOwed(change) == "" {
			d.open = append(d.open, change)
		}
		d.secrets = append(d.secrets, debt.RedactedPaths(change.Spec.Fields)...)
	}
	slices.Sort(d.secrets)
	d.secrets = slices.Compact(d.secrets)
	return d
}

func (d *decider) decide(ctx context.Context) {
	creating, deleting := d.Live == nil, d.Incoming == nil
	renamed := debt.Current(d.open).Name != d.Object.Name
	if renamed && deleting {
		return // A generated object's old hash is being pruned.
	}
	if renamed {
		d.Live, d.LiveOwners = nil, nil
	} else if creating {
		d.Live = d.lastSeen()
	}
	d.fold(d.confirm(renamed))
	switch operation := d.ledger.Operation(); {
	case operation == v1alpha1.OperationDelete && creating:
		d.decideRecreation(ctx)
	case operation == v1alpha1.OperationCreate && !creating && !renamed:
		d.decideCreated(ctx, deleting)
	case operation == v1alpha1.OperationUpdate && deleting:
		d.Incoming = d.Live
		d.decideFields(ctx, false)
		d.noteDeletion()
	case operation == v1alpha1.OperationUpdate:
		d.decideFields(ctx, creating)
	}
	if d.Final && !deleting {
		d.noteArrival(renamed)
	}
	wasDeleted := slices.ContainsFunc(d.open, func(change *debt.Change) bool { return change.Status.Seen.DeletedBy != "" })
	d.NeedsFinal = !deleting && !d.DryRun && (len(d.Lost) > 0 || renamed || wasDeleted)
}

// fold leaves out what came before a deletion that something else has undone.
func (d *decider) fold(changes []*debt.Change) {
	d.ledger = debt.Fold(d.Kind, changes)
	if remade := d.ledger.Remade(); remade != nil {
		d.ledger = debt.Fold(d.Kind, changes[slices.Index(changes, remade[len(remade)-1])+1:])
	}
}

// decideRecreation is for the creation of an object that a person has deleted.
func (d *decider) decideRecreation(ctx context.Context) {
	deletion := debt.Deletion(d.ledger.Changes)
	if d.written(d.Incoming).JudgeObject(d.ledger.Status()) != debt.Changed {
		d.deny(deletion)
		return
	}
	// It was deleted to make way for Git's new version, which gets any fixes from before that.
	d.lose(deletion, v1alpha1.Loss{Cause: v1alpha1.LossGitChanged})
	d.fold(d.ledger.Changes[:slices.Index(d.ledger.Changes, deletion)])
	if d.ledger.Operation() == v1alpha1.OperationUpdate {
		d.decideFields(ctx, true)
	}
}

// deny keeps a creation or a deletion, unless that could do more harm than losing it.
func (d *decider) deny(change *debt.Change) {
	switch loss := (v1alpha1.Loss{Cause: v1alpha1.LossHazard, Detail: d.Hazard}); {
	case d.DryRun:
	case d.Hazard == "":
		d.Denied = change
	case d.Incoming == nil:
		// A deletion never comes a second time, as final.
		d.Lost = append(d.Lost, Lost{Loss: loss, Change: change})
		noteLoss(change, loss)
	default:
		d.lose(change, loss)
	}
}

// decideCreated is for a write to an object that a person has created. Git had
// none, so what it declares is news, and wins over all but the later changes.
func (d *decider) decideCreated(ctx context.Context, deleting bool) {
	upTo, after := d.ledger.Creation()
	creation := upTo[len(upTo)-1]
	_, adopted := debt.LossOf(creation, "")
	if deleting {
		if !adopted {
			d.deny(creation)
		}
		return
	}
	d.fold(after)
	// Values with no digest cannot be told from news.
	for _, f := range creation.Spec.Fields {
		if f.Redacted && !adopted && !field.Comparable(field.After(f), d.written(d.Live).At(f.Path)) {
			f.Operation = v1alpha1.OperationUpdate
			d.ledger.Entries = append(d.ledger.Entries, &debt.Entry{FieldChange: f, Changes: []*debt.Change{creation}})
		}
	}
	d.decideFields(ctx, false)
	overwritten := slices.ContainsFunc(creation.Spec.Fields, func(f v1alpha1.FieldChange) bool {
		return !field.Under(f.Path, "metadata") && !field.Equal(field.At(d.Live, f.Path), field.At(d.Incoming, f.Path))
	})
	if overwritten && !adopted {
		d.lose(creation, v1alpha1.Loss{Cause: v1alpha1.LossGitChanged})
	}
}

// written is an object of the request, to judge fields by.
func (d *decider) written(object map[string]any) debt.Manifest {
	return debt.Written(d.Kind, object, d.open[len(d.open)-1].Spec.Object.Version).Sealed(d.Sealer, d.secrets...)
}

// declared is written for the manifest in a last-applied annotation.
func (d *decider) declared(manifest map[string]any) debt.Manifest {
	return debt.Declared(d.Kind, manifest, d.open[len(d.open)-1].Spec.Object.Version).Sealed(d.Sealer, d.secrets...)
}
