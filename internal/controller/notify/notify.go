// Package notify posts what becomes of emergencies and debts to a URL.
package notify

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/settle"
)

const (
	// annotationNotified lists what has been posted of an emergency or a debt, each by the last part of its ID.
	annotationNotified = "glassgate.dev/notified"
	// newsworthy is how long an opening or a settlement is worth posting. It
	// keeps a restore, or notifications being switched on, from posting history.
	newsworthy = 6 * time.Hour
)

// PostsTotal counts the attempts to post. The caller of Add registers it.
var PostsTotal = newPostsTotal()

func newPostsTotal() *prometheus.CounterVec {
	counter := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "glassgate_notifications_total",
		Help: "Attempts to post a notification, by result: sent or failed.",
	}, []string{"result"})
	// A counter that appears at 1 shows no increase.
	counter.WithLabelValues("sent")
	counter.WithLabelValues("failed")
	return counter
}

// reconciler posts what has become of emergencies or of debts. It is
// apart from the debt reconciler, so that a slow receiver delays no debt.
type reconciler[T client.Object] struct {
	cluster  manager.Manager
	notifier *Notifier
	now      func() time.Time
	empty    T
	news     func(T, time.Time) []notification
}

// Add adds the reconcilers of emergencies and of debts to a manager.
func Add(mgr manager.Manager, notifier *Notifier, now func() time.Time) error {
	emergencies := reconciler[*v1alpha1.Emergency]{mgr, notifier, now, &v1alpha1.Emergency{}, emergencyNews}
	if err := emergencies.add("emergency-notifications"); err != nil {
		return err
	}
	return reconciler[*v1alpha1.Debt]{mgr, notifier, now, &v1alpha1.Debt{}, debtNews}.add("debt-notifications")
}

func (r reconciler[T]) add(name string) error {
	return builder.ControllerManagedBy(r.cluster).Named(name).For(r.empty).
		WithOptions(controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Second, 5*time.Minute)}).
		Complete(reconcile.AsReconciler(r.cluster.GetClient(), r))
}

// Reconcile posts each notification at least once.
func (r reconciler[T]) Reconcile(ctx context.Context, object T) (reconcile.Result, error) {
	if len(r.unsent(object)) == 0 {
		return reconcile.Result{}, nil
	}
	// The cache may not have the mark of the last post yet.
	current := r.empty.DeepCopyObject().(T)
	if err := r.cluster.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(object), current); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	for _, message := range r.unsent(current) {
		if err := r.notifier.post(ctx, message); err != nil {
			PostsTotal.WithLabelValues("failed").Inc()
			return reconcile.Result{}, err
		}
		PostsTotal.WithLabelValues("sent").Inc()
		if err := r.mark(ctx, current, path.Base(message.ID)); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
	}
	return reconcile.Result{}, nil
}

func (r reconciler[T]) unsent(object T) []notification {
	sent := strings.Fields(object.GetAnnotations()[annotationNotified])
	return slices.DeleteFunc(r.news(object, r.now()), func(message notification) bool { return slices.Contains(sent, path.Base(message.ID)) })
}

func (r reconciler[T]) mark(ctx context.Context, object T, event string) error {
	// With the UID in it, the patch cannot land on a new debt of the same name.
	base := object.DeepCopyObject().(T)
	base.SetUID("")
	patch := client.MergeFrom(base)
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[annotationNotified] = strings.TrimSpace(annotations[annotationNotified] + " " + event)
	object.SetAnnotations(annotations)
	if err := r.cluster.GetClient().Patch(ctx, object, patch); err != nil {
		return fmt.Errorf("marking a notification as sent: %w", err)
	}
	return nil
}

func emergencyNews(emergency *v1alpha1.Emergency, now time.Time) []notification {
	spec := emergency.Spec
	if now.Sub(spec.Start.Time) > newsworthy {
		return nil
	}
	return []notification{{
		ID:      string(emergency.UID) + "/EmergencyOpened",
		Event:   "EmergencyOpened",
		Time:    spec.Start.UTC(),
		Text:    fmt.Sprintf("%s opened an emergency on %s: %q", spec.Person.Name, settle.Located(spec.Object), spec.Reason),
		Object:  spec.Object,
		People:  []string{spec.Person.Name},
		Reasons: []string{spec.Reason},
	}}
}

func debtNews(debt *v1alpha1.Debt, now time.Time) []notification {
	status := debt.Status
	var news []notification
	add := func(event string, at time.Time, text string) {
		message := notification{
			ID:          string(debt.UID) + "/" + event,
			Event:       event,
			Time:        at.UTC(),
			Text:        fmt.Sprintf("The debt of %s (%s: %q) %s", settle.Located(debt.Spec.Object), strings.Join(status.People, ", "), strings.Join(status.Reasons, "; "), text),
			Object:      debt.Spec.Object,
			People:      append([]string{}, status.People...),
			Reasons:     append([]string{}, status.Reasons...),
			PullRequest: status.PullRequest,
			Settlement:  status.Settlement,
		}
		// Each deferral is news, and so is missing the new deadline.
		if count := len(status.Deferrals); count > 0 && (event == "DebtDeferred" || event == "DebtOverdue") {
			message.ID += fmt.Sprint("-", count)
		}
		if status.Deadline != nil {
			message.Deadline = new(status.Deadline.UTC())
		}
		news = append(news, message)
	}
	if status.Phase == v1alpha1.DebtProposed {
		add("DebtProposed", now, "has a pull request: "+status.PullRequest)
	}
	if count := len(status.Deferrals); count > 0 && now.Sub(status.Deferrals[count-1].Time.Time) <= newsworthy {
		last := status.Deferrals[count-1]
		add("DebtDeferred", last.Time.Time, fmt.Sprintf("is deferred until %s by %s: %q", last.Until.UTC().Format(time.RFC3339), last.By, last.Reason))
	}
	if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionOverdue) && status.Deadline != nil {
		add("DebtOverdue", status.Deadline.Time, "is overdue. Put it into Git, revert it, discard it or defer it.")
	}
	if lost := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionLost); meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionLost) {
		add("FixLost", lost.LastTransitionTime.Time, "is lost. "+lost.Message)
	}
	if status.Settlement != nil && now.Sub(status.Settlement.Time.Time) <= newsworthy {
		add("DebtSettled", status.Settlement.Time.Time, "is settled: "+settle.SettlementText(*status.Settlement))
	}
	return news
}
