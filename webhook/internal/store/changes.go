package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// The API server calls again for each conflict that a write meets. Within this
// time, the same change with nothing in between is taken for such a retry.
const retryWindow = 10 * time.Second

// Changes records writes.
type Changes struct {
	client    client.Client
	queue     *Queue
	head      *Head
	unsettled *Unsettled
}

// NewChanges returns Changes that share the queue and the head of an Unsettled.
func NewChanges(unsettled *Unsettled) *Changes {
	return &Changes{client: unsettled.client, queue: unsettled.queue, head: unsettled.head, unsettled: unsettled}
}

// NewChange names a record after its content. So a change that is new needs no
// search for an earlier attempt, on any replica: the name is free.
func NewChange(spec v1alpha1.EmergencyChangeSpec) *v1alpha1.EmergencyChange {
	content := []any{spec.Emergency, spec.Person.Name, spec.Operation, spec.UID, spec.Fields}
	// With no digests, two writes to one key of a Secret look alike.
	if slices.ContainsFunc(spec.Fields, func(f v1alpha1.FieldChange) bool { return f.Redacted && f.OldDigest+f.NewDigest == "" }) {
		content = append(content, spec.ResourceVersion)
	}
	digest := field.Digest(content)
	labels := map[string]string{v1alpha1.LabelObject: debt.Subject(&spec).ID()}
	if spec.Object.Namespace != "" {
		labels[v1alpha1.LabelNamespace] = spec.Object.Namespace
	}
	name := spec.Object.DebtName() + "-" + digest[len(digest)-16:]
	return &v1alpha1.EmergencyChange{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Spec: spec}
}

// Record stores a change, unless it is a retry of one that is stored, and
// returns the name of the record. It is safe to repeat.
func (c *Changes) Record(ctx context.Context, change *v1alpha1.EmergencyChange) (name string, err error) {
	return c.record(ctx, change, false)
}

// record is late when the write has been allowed already.
func (c *Changes) record(ctx context.Context, change *v1alpha1.EmergencyChange, late bool) (name string, err error) {
	if err := c.create(ctx, change.DeepCopy()); !apierrors.IsAlreadyExists(err) {
		return change.Name, recordError(err)
	}
	queued := c.queue.changes(debt.Subject(&change.Spec))
	stored, err := c.rivals(ctx, change)
	if err != nil {
		return change.Name, recordError(err)
	}
	if first := firstAttempt(change, stored, queued, late); first != "" {
		return first, nil
	}
	again := change.DeepCopy()
	again.Name += "-" + strconv.FormatInt(change.Spec.Time.UnixMicro(), 36)
	return again.Name, recordError(client.IgnoreAlreadyExists(c.create(ctx, again)))
}

func (c *Changes) create(ctx context.Context, change *v1alpha1.EmergencyChange) error {
	err := c.client.Create(ctx, change)
	if err == nil {
		c.head.announce(ctx, marks{Changes: change.ResourceVersion})
		c.unsettled.introduce(ctx, change.Labels[v1alpha1.LabelObject])
	}
	return err
}

// rivals are the record that has a change's name, if any, and the object's other open ones.
func (c *Changes) rivals(ctx context.Context, change *v1alpha1.EmergencyChange) ([]v1alpha1.EmergencyChange, error) {
	var named v1alpha1.EmergencyChange
	if err := c.client.Get(ctx, client.ObjectKeyFromObject(change), &named); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	open, err := c.unsettled.stored(ctx, change.Spec.Object)
	others := slices.DeleteFunc(slices.Clone(open), func(other v1alpha1.EmergencyChange) bool { return other.Name == named.Name })
	return append(others, named), err
}

// Has tells whether another call has stored the record of the same write.
func (c *Changes) Has(ctx context.Context, change *v1alpha1.EmergencyChange) (bool, error) {
	stored, err := c.rivals(ctx, change)
	return firstAttempt(change, stored, nil, false) != "", err
}

func recordError(err error) error {
	if err != nil {
		return fmt.Errorf("storing the change: %w", err)
	}
	return nil
}

// RecordLater leaves a change to the queue.
func (c *Changes) RecordLater(change *v1alpha1.EmergencyChange) {
	c.queue.add(change, func(ctx context.Context) error {
		_, err := c.record(ctx, change, true)
		return err
	})
}

// History returns all the stored changes of an object, oldest first.
func (c *Changes) History(ctx context.Context, object v1alpha1.ObjectReference) ([]v1alpha1.EmergencyChange, error) {
	changes, err := listChanges(ctx, c.client, client.MatchingLabels{v1alpha1.LabelObject: object.ID()})
	return oldestFirst(changes), err
}

// Settled is History without the open changes, in any order.
func (c *Changes) Settled(ctx context.Context, object v1alpha1.ObjectReference) ([]v1alpha1.EmergencyChange, error) {
	return listChanges(ctx, c.client, client.MatchingLabels{v1alpha1.LabelObject: object.ID()}, client.HasLabels{v1alpha1.LabelSettled})
}

// firstAttempt names the stored record that a change repeats, if there is one.
// Anything between the two that touched the same fields makes them two changes,
// even if it still waits in the queue.
func firstAttempt(change *v1alpha1.EmergencyChange, stored, queued []v1alpha1.EmergencyChange, late bool) string {
	same := func(other v1alpha1.EmergencyChange) bool { return strings.HasPrefix(other.Name, change.Name) }
	for _, earlier := range slices.Backward(oldestFirst(slices.Concat(stored, slices.DeleteFunc(queued, same)))) {
		age := change.Spec.Time.Sub(earlier.Spec.Time.Time)
		switch {
		case same(earlier) && isParallel(&earlier, change):
			return earlier.Name
		case age < 0:
		case same(earlier) && (age == 0 || age < retryWindow && mayBeRetried(&earlier, change.Spec.ResourceVersion, late)):
			return earlier.Name
		case age >= retryWindow || debt.Overlap(change, &earlier):
			return ""
		}
	}
	return ""
}

// isParallel tells two calls about one write, as the two entries make that fail closed.
func isParallel(a, b *v1alpha1.EmergencyChange) bool {
	sameVersion := a.Spec.UID != "" && a.Spec.ResourceVersion == b.Spec.ResourceVersion
	return sameVersion && a.Spec.Time.Sub(b.Spec.Time.Time).Abs() < CallTimeout && a.Status.Outcome != v1alpha1.OutcomeNotStored
}

// mayBeRetried is false once the controller has seen the end of a write. The same
// change again is then a new one, even if a machine took the first back. But
// by the time of a late record, what the controller saw may be the retry's own work.
func mayBeRetried(change *v1alpha1.EmergencyChange, resourceVersion string, late bool) bool {
	if change.Labels[v1alpha1.LabelSettled] != "" || change.Status.Settlement != nil || change.Status.Outcome == v1alpha1.OutcomeNotStored {
		return false
	}
	return late || change.Status.Outcome != v1alpha1.OutcomeStored || change.Spec.ResourceVersion == resourceVersion
}
