package store

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

func change(second int, path string, from, to any) v1alpha1.EmergencyChange {
	return *NewChange(v1alpha1.EmergencyChangeSpec{
		Time: metav1.NewMicroTime(time.Unix(int64(second), 0)), Operation: v1alpha1.OperationUpdate,
		Fields: field.Diff(map[string]any{path: from}, map[string]any{path: to}),
	})
}

func TestFirstAttempt(t *testing.T) {
	type changes = []v1alpha1.EmergencyChange
	confirmed, settled := change(98, "a", 2, 5), change(98, "a", 2, 5)
	confirmed.Spec.ResourceVersion, confirmed.Status.Outcome = "7", v1alpha1.OutcomeStored
	settled.Labels[v1alpha1.LabelSettled] = string(v1alpha1.ResolutionDiscarded)
	for name, test := range map[string]struct {
		stored, queued changes
		retry          bool
	}{
		"just before":             {changes{change(98, "a", 2, 5)}, nil, true},
		"itself":                  {changes{change(100, "a", 2, 5), change(101, "a", 5, 2)}, nil, true},
		"another field between":   {changes{change(98, "a", 2, 5), change(99, "b", 1, 2)}, nil, true},
		"seen live":               {changes{confirmed}, nil, false},
		"settled":                 {changes{settled}, nil, false},
		"long before":             {changes{change(80, "a", 2, 5)}, nil, false},
		"only later":              {changes{change(102, "a", 2, 5)}, nil, false},
		"taken back between":      {changes{change(98, "a", 2, 5), change(99, "a", 5, 2)}, nil, false},
		"taken back in the queue": {changes{change(98, "a", 2, 5)}, changes{change(99, "a", 5, 2)}, false},
	} {
		if got := firstAttempt(new(change(100, "a", 2, 5)), test.stored, test.queued, false) != ""; got != test.retry {
			t.Errorf("%s: retry is %t", name, got)
		}
	}
	if firstAttempt(new(change(100, "a", 2, 5)), changes{confirmed}, nil, true) != confirmed.Name {
		t.Error("a queued retry gets a second record once its write is seen live")
	}
	if firstAttempt(new(change(100, "a", 2, 5)), changes{settled}, nil, true) != "" {
		t.Error("a queued change rides on a settled record")
	}
}

func TestTheQueueIsBoundedAndGetsPastAStuckRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dropped []string
		queue := NewQueue(func(_ client.Object, why error) { dropped = append(dropped, why.Error()) })
		stored := 0
		queue.add(new(change(0, "stuck", 1, 2)), func(context.Context) error { return errors.New("refused") })
		for range 4 {
			queue.add(new(change(0, "a", nil, strings.Repeat("x", queueBytes/4))), func(context.Context) error { stored++; return nil })
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		queue.Drain(ctx)
		if got := strings.Join(dropped, "; "); stored != 3 || got != "the queue is full; the webhook is stopping" || queue.bytes != 0 {
			t.Errorf("stored %d, dropped because: %s", stored, got)
		}
	})
}
