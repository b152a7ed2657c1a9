package debts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/settle"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/text"
)

const (
	writesAtOnce = 8
	cacheWait    = 30 * time.Second
	// maxEventNote is the API server's limit, in bytes.
	maxEventNote = 1024
)

// record is a change as it is stored, and as it is to be.
type record struct {
	stored, planned *v1alpha1.EmergencyChange
	// written is the resourceVersion after the last write to it.
	written string
}

// write stores a plan in an order after any part of which the next plan comes
// out the same: the changes' status, then the debt, and last the labels that
// take settled changes out of sight.
func (r *reconciler) write(ctx context.Context, stored []v1alpha1.EmergencyChange, f settle.Facts, p settle.Plan) error {
	byName := map[string]*v1alpha1.EmergencyChange{}
	for i := range stored {
		byName[stored[i].Name] = &stored[i]
	}
	records := make([]*record, len(f.Changes))
	for i, change := range f.Changes {
		records[i] = &record{stored: byName[change.Name], planned: change}
	}
	err := r.writeStatuses(ctx, records)
	if err == nil && p.Status != nil {
		err = r.writeDebt(ctx, f, p)
	}
	if err == nil {
		err = eachAtOnce(ctx, records, r.writeMetadata)
	}
	return errors.Join(err, r.awaitCache(ctx, records))
}

func eachAtOnce(ctx context.Context, records []*record, write func(context.Context, *record) error) error {
	var group errgroup.Group
	group.SetLimit(writesAtOnce)
	for _, rec := range records {
		group.Go(func() error { return write(ctx, rec) })
	}
	return group.Wait()
}

// writeStatuses writes releases one by one, newest first, as debt.FinishReleases needs.
func (r *reconciler) writeStatuses(ctx context.Context, records []*record) error {
	var outcomes, releases []*record
	for _, rec := range slices.Backward(records) {
		switch {
		case equality.Semantic.DeepEqual(rec.stored.Status, rec.planned.Status):
		case debt.IsRelease(rec.planned):
			releases = append(releases, rec)
		default:
			outcomes = append(outcomes, rec)
		}
	}
	if err := eachAtOnce(ctx, outcomes, r.writeStatus); err != nil {
		return err
	}
	for _, rec := range releases {
		if err := r.writeStatus(ctx, rec); err != nil {
			return err
		}
	}
	return nil
}

// writeStatus leaves alone what the webhook writes.
func (r *reconciler) writeStatus(ctx context.Context, rec *record) error {
	status := rec.planned.Status
	own := map[string]any{"released": status.Released, "parts": status.Parts, "settlement": status.Settlement, "baselines": status.Baselines, "terms": status.Terms}
	if status.Outcome != "" {
		own["outcome"] = status.Outcome
	}
	if status.Missed {
		own["missed"] = true
	}
	return rec.patch(map[string]any{"status": own}, func(change client.Object, patch client.Patch) error {
		return r.client.Status().Patch(ctx, change, patch)
	})
}

func (r *reconciler) writeMetadata(ctx context.Context, rec *record) error {
	status := rec.planned.Status
	saved, err := json.Marshal(v1alpha1.EmergencyChangeStatus{Outcome: status.Outcome, Settlement: status.Settlement, Terms: status.Terms})
	if err != nil || status.Settlement == nil && (status.Outcome == "" || string(saved) == rec.stored.Annotations[v1alpha1.AnnotationStatus]) {
		return err
	}
	metadata := map[string]any{"annotations": map[string]string{v1alpha1.AnnotationStatus: string(saved)}}
	if status.Settlement != nil {
		metadata["labels"] = map[string]v1alpha1.Resolution{v1alpha1.LabelSettled: status.Settlement.Resolution}
	}
	err = rec.patch(map[string]any{"metadata": metadata}, func(change client.Object, patch client.Patch) error { return r.client.Patch(ctx, change, patch) })
	if err == nil && status.Settlement != nil {
		SettledTotal.WithLabelValues(string(status.Settlement.Resolution)).Inc()
	}
	return err
}

func (rec *record) patch(body map[string]any, send func(client.Object, client.Patch) error) error {
	change := &v1alpha1.EmergencyChange{ObjectMeta: metav1.ObjectMeta{Name: rec.stored.Name}}
	content, err := json.Marshal(body)
	if err == nil {
		err = send(change, client.RawPatch(types.MergePatchType, content))
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("updating change %s: %w", rec.stored.Name, err)
	}
	rec.written = change.ResourceVersion
	return nil
}

// awaitCache keeps the next plan from being made of changes that this one has settled.
func (r *reconciler) awaitCache(ctx context.Context, records []*record) error {
	caughtUp := func(rec *record) bool {
		var cached v1alpha1.EmergencyChange
		if rec.written == "" || r.client.Get(ctx, client.ObjectKeyFromObject(rec.stored), &cached, client.UnsafeDisableDeepCopy) != nil {
			return true
		}
		order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, rec.written)
		return err != nil || order >= 0
	}
	err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, cacheWait, true, func(context.Context) (bool, error) {
		records = slices.DeleteFunc(records, caughtUp)
		return len(records) == 0, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the cache: %w", err)
	}
	return nil
}

func (r *reconciler) writeDebt(ctx context.Context, f settle.Facts, p settle.Plan) error {
	subject := debt.Subject(&f.Changes[len(f.Changes)-1].Spec)
	debt := f.Debt
	if p.Fresh {
		var err error
		if debt, err = r.replaceDebt(ctx, debt, subject); err != nil {
			return err
		}
	}
	if err := r.writeDebtStatus(ctx, debt, *p.Status); err != nil {
		return err
	}
	for _, e := range p.Events {
		r.announce(ctx, debt, e)
		if e.Kind == corev1.EventTypeWarning && f.Live.Object != nil && debt.Spec.Object.Namespace != "" {
			// So that `kubectl describe` and Argo CD show it beside the object.
			r.events.Eventf(f.Live.Meta(), debt, e.Kind, e.Reason, "Follow", "%s", eventNote(e.Message))
		}
	}
	return r.labelDebt(ctx, debt)
}

// replaceDebt makes a new debt, so that no discard or pull request of a settled one applies to it.
func (r *reconciler) replaceDebt(ctx context.Context, settled *v1alpha1.Debt, ref v1alpha1.ObjectReference) (*v1alpha1.Debt, error) {
	if settled != nil {
		if err := r.deleteDebt(ctx, settled); err != nil {
			return nil, err
		}
	}
	namespace, err := r.homeOf(ctx, ref)
	if err != nil {
		return nil, err
	}
	debt := &v1alpha1.Debt{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: ref.DebtName(), Labels: map[string]string{v1alpha1.LabelObject: ref.ID()}},
		Spec:       v1alpha1.DebtSpec{Object: ref},
	}
	if err := r.client.Create(ctx, debt); err != nil {
		return nil, fmt.Errorf("creating it: %w", err)
	}
	return debt, nil
}

// homeOf is the namespace that an object's debt belongs in.
func (r *reconciler) homeOf(ctx context.Context, ref v1alpha1.ObjectReference) (string, error) {
	if ref.Namespace == "" {
		return r.options.Namespace, nil
	}
	var namespace corev1.Namespace
	switch err := r.server.Get(ctx, client.ObjectKey{Name: ref.Namespace}, &namespace); {
	case apierrors.IsNotFound(err) || namespace.DeletionTimestamp != nil:
		return r.options.Namespace, nil
	case err != nil:
		return "", fmt.Errorf("reading its namespace: %w", err)
	}
	return ref.Namespace, nil
}

// keepIfHome deletes an open debt whose namespace has come back, so that it is
// rebuilt where that namespace's people see it.
func (r *reconciler) keepIfHome(ctx context.Context, debt *v1alpha1.Debt) (*v1alpha1.Debt, error) {
	if debt.Namespace == debt.Spec.Object.Namespace || settle.IsSettled(debt) || debt.Spec.Discard != nil {
		return debt, nil
	}
	if home, err := r.homeOf(ctx, debt.Spec.Object); err != nil || home == debt.Namespace {
		return debt, err
	}
	return nil, r.deleteDebt(ctx, debt)
}

func (r *reconciler) deleteDebt(ctx context.Context, debt *v1alpha1.Debt) error {
	if err := r.client.Delete(ctx, debt, client.Preconditions{UID: &debt.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting it: %w", err)
	}
	return nil
}

// writeDebtStatus fails with a conflict if the debt has changed since it was
// read, so a discard never comes to cover more than its author saw.
func (r *reconciler) writeDebtStatus(ctx context.Context, debt *v1alpha1.Debt, status v1alpha1.DebtStatus) error {
	if equality.Semantic.DeepEqual(debt.Status, status) {
		return nil
	}
	debt.Status = status
	if err := r.client.Status().Update(ctx, debt); err != nil {
		return fmt.Errorf("updating its status: %w", err)
	}
	return nil
}

func (r *reconciler) labelDebt(ctx context.Context, debt *v1alpha1.Debt) error {
	var resolution string
	if debt.Status.Settlement != nil {
		resolution = string(debt.Status.Settlement.Resolution)
	}
	if debt.Labels[v1alpha1.LabelSettled] == resolution {
		return nil
	}
	patch := client.MergeFrom(debt.DeepCopy())
	if metav1.SetMetaDataLabel(&debt.ObjectMeta, v1alpha1.LabelSettled, resolution); resolution == "" {
		delete(debt.Labels, v1alpha1.LabelSettled)
	}
	if err := r.client.Patch(ctx, debt, patch); err != nil {
		return fmt.Errorf("labelling it: %w", err)
	}
	return nil
}

// announce logs an event too, because the cluster keeps Events for only an hour.
func (r *reconciler) announce(ctx context.Context, debt *v1alpha1.Debt, e settle.Event) {
	r.events.Eventf(debt, nil, e.Kind, e.Reason, "Follow", "%s", eventNote(e.Message))
	log.FromContext(ctx).Info(e.Message, "event", e.Reason, "object", debt.Spec.Object.String(), "namespace", debt.Spec.Object.Namespace)
}

func eventNote(message string) string {
	message = text.Line(message)
	return strings.ToValidUTF8(message[:min(len(message), maxEventNote)], "")
}
