package hold

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// fix is an owed field that is live, and for which Git has nothing new.
type fix struct {
	entry *debt.Entry
	// path is the field, or the outermost thing around it that the write lacks.
	path field.Path
	// untouched is set if the write leaves the fix alone, because Git is silent on the field.
	untouched bool
}

// versions are the versions of the object that a write shows.
type versions struct {
	live, incoming debt.Manifest
	// synced and syncing are the manifests of the last client-side apply and of this one, or nil.
	synced, syncing *debt.Manifest
	// byEngine is set if synced is certainly an engine's.
	byEngine bool
	// clientSide is the manifest that the write applies client-side, or nil.
	clientSide map[string]any
	showsGit   bool
}

func (d *decider) versions() versions {
	v := versions{live: d.written(d.Live), incoming: d.written(d.Incoming), clientSide: d.clientSideManifest(), showsGit: d.showsGit()}
	found := debt.Found{Object: d.Live, Owners: d.LiveOwners}
	if manifest := found.LastSynced(); manifest != nil && !d.remade {
		// A deleted object is noted without its owners, and with the annotation only if that is an engine's.
		v.synced, v.byEngine = new(d.declared(manifest)), d.LiveOwners == nil || found.SyncedByEngine()
	}
	manifest := apply.LastApplied(d.Incoming)
	if manifest != nil && (d.remade || !field.Equal(manifest, apply.LastApplied(d.Live))) {
		v.syncing = new(d.declared(manifest))
	}
	return v
}

// decideFields keeps each fix that the write would undo although Git has not changed.
func (d *decider) decideFields(ctx context.Context, creating bool) {
	if d.Live == nil {
		d.remake()
	}
	v := d.versions()
	var fixes []fix
	for _, e := range d.ledger.Differing() {
		owed := d.owed(e, v)
		_, wasLost := debt.LossOf(e.Latest(), e.Path)
		if !v.live.Shows(e.FieldChange, wasLost) || d.remade && !d.carries(e) {
			d.decideAbsent(e, owed, v)
			continue
		}
		d.noteLive(e)
		if f, keep := d.decideLive(e, owed, v); keep {
			fixes = append(fixes, f)
		}
	}
	d.mix(ctx, fixes, v, creating)
}

// remake stands in for a live object that is gone: it is the write with the
// fixes that the records can give it. Only here does a value come from a record.
func (d *decider) remake() {
	d.Live, d.remade = runtime.DeepCopyJSON(d.Incoming), true
	for _, e := range d.ledger.Differing() {
		if d.carries(e) {
			// A field that has no place is found absent, and Git wins it.
			_ = field.Apply(d.Live, e.FieldChange)
		}
	}
}

func (d *decider) carries(e *debt.Entry) bool {
	_, wasLost := debt.LossOf(e.Latest(), e.Path)
	// A generated object's successor comes while it is still there, so no deletion has shown whether the write was stored.
	stored := debt.IsStored(e.Latest()) || debt.Current(d.open).Name != d.Object.Name
	return stored && !wasLost && field.Known(field.After(e.FieldChange))
}

// owed is an entry with the best baseline that there is.
func (d *decider) owed(e *debt.Entry, v versions) v1alpha1.OwedField {
	owed := d.ledger.Owed(e)
	if v.synced == nil {
		return owed
	}
	trusted := v.byEngine && debt.IsGuess(owed.Baseline) || d.HasHistory && debt.IsUnknown(owed.Baseline)
	standing := v.synced.Judge(owed)
	// A value that a person wrote can have come there by their own apply.
	baseline := v.synced.Baseline(e.Path, v1alpha1.BaselineLastApplied)
	if trusted && standing != debt.Paid && standing != debt.PartlyPaid && !debt.IsUnknown(&baseline) {
		if !v.synced.HasBaseline(owed) {
			d.noteBaseline(e, baseline)
		}
		baseline.Drifted = owed.Baseline != nil && owed.Baseline.Drifted
		owed.Baseline = &baseline
	}
	if v.byEngine && v.syncing != nil && owed.Baseline != nil && !field.Is(v.synced.At(e.Path), v.syncing.At(e.Path)) {
		owed.Baseline.Drifted = true // Git has changed, even if it is to the old live value.
	}
	return owed
}

// decideLive tells whether to keep a fix that is live.
func (d *decider) decideLive(e *debt.Entry, owed v1alpha1.OwedField, v versions) (f fix, keep bool) {
	path, _ := field.Parse(e.Path) // It has led to a live value.
	if v.syncing != nil && v.syncing.Judge(owed) == debt.Paid && !v.syncing.HasBaseline(owed) {
		d.noteCaughtUp(e, owed, *v.syncing)
	}
	if field.Equal(field.In(d.Live, path), field.In(d.Incoming, path)) {
		if v.showsGit && d.applies(path) {
			d.noteInGit(e, v.live)
		}
		silent := d.isSilentOn(path, v)
		if silent && debt.IsUnknown(owed.Baseline) && (d.Manager != gitops.KustomizeManager || v.showsGit) {
			d.NeedsHistory = true
			d.noteBaseline(e, v1alpha1.Baseline{Path: owed.Baseline.Path, Source: v1alpha1.BaselineFirstSync})
		}
		return fix{entry: e, path: path, untouched: true}, silent
	}
	// Controllers may have filled the fix in.
	if live := field.Store(v.live.At(e.Path), field.RecordLimit); e.Operation != v1alpha1.OperationDelete {
		owed.New, owed.NewDigest = live.JSON, live.Digest
	}
	switch standing := d.judgeIncoming(owed, v); {
	case standing == debt.Changed:
		d.NeedsHistory = d.NeedsHistory || debt.IsGuess(owed.Baseline)
		d.lose(e.Latest(), v1alpha1.Loss{Path: e.Path, Cause: v1alpha1.LossGitChanged})
		return f, false
	case standing == debt.Paid, standing == debt.Indifferent && e.Operation == v1alpha1.OperationUpdate:
		if standing == debt.Paid && v.showsGit {
			d.noteInGit(e, v.live)
		}
		return f, false // They differ only in what the cluster allocates.
	case standing == debt.PartlyPaid:
		d.noteCaughtUp(e, owed, v.incoming)
	case standing == debt.Unchanged:
		d.noteFirstSync(e, owed, v.incoming)
	}
	return fix{entry: e, path: field.Lacking(d.Incoming, path)}, true
}

// judgeIncoming allows for client-side apply, which can shuffle a list that Git has not changed.
func (d *decider) judgeIncoming(owed v1alpha1.OwedField, v versions) debt.Standing {
	standing := v.incoming.Judge(owed)
	_, isList := v.incoming.At(owed.Path).([]any)
	if standing == debt.Changed && isList && v.clientSide != nil && d.declared(v.clientSide).HasBaseline(owed) {
		return debt.Unchanged
	}
	return standing
}

// clientSideManifest is nil unless the write's own field manager has the last-applied annotation.
func (d *decider) clientSideManifest() map[string]any {
	found := debt.Found{Object: d.Incoming, Owners: d.IncomingOwners}
	if !slices.ContainsFunc(found.LastAppliers(), d.isWriter) {
		return nil
	}
	return found.LastSynced()
}

func (d *decider) isWriter(owner apply.Owner) bool { return owner.Manager == d.Manager }

func (d *decider) isApplier(owner apply.Owner) bool {
	return d.isWriter(owner) && owner.Operation == metav1.ManagedFieldsOperationApply
}

// isSilentOn tells that the write is an apply of a manifest that lacks a field which the object has.
func (d *decider) isSilentOn(path field.Path, v versions) bool {
	switch {
	case field.In(d.Incoming, path) == nil:
		return false
	case slices.ContainsFunc(d.IncomingOwners, d.isApplier):
		return !slices.ContainsFunc(d.IncomingOwners.Of(d.Incoming, path), d.isApplier)
	}
	return v.clientSide != nil && !declares(v.clientSide, path)
}

func declares(manifest map[string]any, path field.Path) bool {
	inStringData := path[0].Key == "data" && field.In(manifest["stringData"], path[1:]) != nil
	return inStringData || field.In(manifest, path) != nil
}

// decideAbsent notes what has become of a fix that is not live, or cannot be carried to the new object.
func (d *decider) decideAbsent(e *debt.Entry, owed v1alpha1.OwedField, v versions) {
	_, wasLost := debt.LossOf(e.Latest(), e.Path)
	standing := v.incoming.Judge(owed)
	loss := v1alpha1.Loss{Path: e.Path}
	switch {
	case standing == debt.Paid:
		// The hold has not put it there, so Git has.
		d.noteCaughtUp(e, owed, v.incoming)
	case wasLost || e.Latest().Spec.Object.Version != d.Object.Version:
	case d.remade && standing == debt.Changed:
		d.NeedsHistory = d.NeedsHistory || debt.IsGuess(owed.Baseline)
		loss.Cause = v1alpha1.LossGitChanged
		d.lose(e.Latest(), loss)
	case d.remade:
		loss.Cause = v1alpha1.LossNotCarried
		d.lose(e.Latest(), loss)
	case v.live.Judge(owed) == debt.Changed:
		loss.Cause = v1alpha1.LossReplaced
		noteLoss(e.Latest(), loss)
	default:
		loss.Cause = v1alpha1.LossUndone
		noteLoss(e.Latest(), loss)
	}
}
