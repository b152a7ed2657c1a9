package guard

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gate/receipt"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// open stores the emergency that a person's annotation asks for, and returns it.
// One from a machine came out of Git, and opens nothing. If it could not be
// stored, it is returned beside the error: that must not stand in the way of a fix.
func (g *guard) open(ctx context.Context, c *change) (*v1alpha1.Emergency, error) {
	reason := c.reason()
	if reason == "" || !g.identities.IsPerson(c.writer) {
		return nil, nil
	}
	emergency := v1alpha1.NewEmergency(g.Namespace, c.writer, c.reference(), reason, c.time, g.length)
	var options []client.CreateOption
	if c.dryRun {
		options = append(options, client.DryRunAll)
	}
	switch err := g.client.Create(ctx, emergency.DeepCopy(), options...); {
	case err == nil:
		return emergency, nil
	case apierrors.IsAlreadyExists(err):
		// On a managed CRD the webhook may just have stored it.
		if first, err := g.permit(ctx, c); first != nil || err != nil {
			return first, err
		}
		return nil, errors.New("no emergency was opened: that reason has been used on this CRD before")
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err):
		return nil, fmt.Errorf("no emergency was opened: %w", err)
	default:
		return emergency, fmt.Errorf("the emergency could not be stored, so it covers this write only: %w", err)
	}
}

// permit finds an open emergency on the CRD that covers the writer. A person's
// emergency covers machines too, because a rollback is written by Argo CD.
func (g *guard) permit(ctx context.Context, c *change) (*v1alpha1.Emergency, error) {
	var list v1alpha1.EmergencyList
	if err := g.client.List(ctx, &list, client.InNamespace(g.Namespace)); err != nil {
		return nil, fmt.Errorf("the emergencies could not be read: %w", err)
	}
	var latest *v1alpha1.Emergency
	for i := range list.Items {
		e := &list.Items[i]
		permitsWriter := e.Spec.Person.Is(c.writer) || !g.identities.IsPerson(c.writer)
		if permitsWriter && e.IsOpen(c.time) && e.Covers(c.reference()) && (latest == nil || latest.End().Before(e.End())) {
			latest = e
		}
	}
	return latest, nil
}

// record is the entry in the log for an override. It owes Git nothing: on a
// managed CRD the webhook records a person's write too, and that makes the debt.
func (c *change) record(redactor field.Redactor, under *v1alpha1.Emergency, overridden []string) *v1alpha1.EmergencyChange {
	object := c.reference()
	var after map[string]any
	target := "deleted"
	if c.next != nil {
		after, target = c.next.object.Object, receipt.Digest(c.next.CustomResourceDefinition)
	}
	// The API server repeats a write that met a conflict. The name makes that one record.
	digest := field.Digest([]any{under.Name, c.writer.Name, c.live.UID, c.live.Generation, target})
	return &v1alpha1.EmergencyChange{
		ObjectMeta: metav1.ObjectMeta{
			Name: object.DebtName() + "-guard-" + digest[len(digest)-12:], Labels: map[string]string{v1alpha1.LabelObject: object.ID()},
		},
		Spec: v1alpha1.EmergencyChangeSpec{
			Person: under.Spec.Person, Reason: under.Spec.Reason, Emergency: under.Name, Time: metav1.NewMicroTime(c.time),
			Object: object, Operation: c.operation(), UID: c.live.UID, ResourceVersion: c.live.ResourceVersion,
			NotOwed: fmt.Sprintf("It overrode the CRD guard (%s), in a write by %s.", strings.Join(overridden, ", "), c.writer.Name),
			Fields:  redactor.Diff(nil, c.live.object.Object, after, field.RecordLimit),
		},
	}
}
