package pullrequest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/cluster"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/forge"
	"github.com/glassgate/glassgate/internal/writeback/git"
	"github.com/glassgate/glassgate/internal/writeback/propose"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

// Reconcile handles the debts of the Applications of one name.
func (r *reconciler) Reconcile(ctx context.Context, name string) (reconcile.Result, error) {
	debts, again, err := r.gather(ctx, name)
	if err != nil {
		return reconcile.Result{}, err
	}
	err = r.work(ctx, name, debts)
	if errors.Is(err, git.ErrRace) || errors.Is(ctx.Err(), context.Canceled) {
		return reconcile.Result{}, err
	}
	if recordErr := r.record(context.WithoutCancel(ctx), debts, err); recordErr != nil {
		return reconcile.Result{}, errors.Join(err, recordErr)
	}
	if limit, limited := errors.AsType[*forge.RateLimitError](err); limited {
		return reconcile.Result{RequeueAfter: limit.Wait}, nil
	}
	if err != nil {
		r.changed.Store(name, r.now()) // The Application may be mended by the next try.
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

// gather returns the debts, oldest first, and when to look at them again.
func (r *reconciler) gather(ctx context.Context, name string) (debts []*propose.Debt, again time.Duration, err error) {
	var all v1alpha1.DebtList
	if err := r.client.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, 0, err
	}
	for i := range all.Items {
		if keyOf(&all.Items[i]) == name {
			debts = append(debts, &propose.Debt{Debt: all.Items[i].DeepCopy()})
		}
	}
	now := r.now()
	for _, d := range debts {
		if d.Status.Phase == v1alpha1.DebtSettled {
			continue
		}
		ends := r.emergenciesEnd(ctx, d.Debt)
		if again = cmp.Or(again, lookEvery); ends.After(now) {
			again = min(again, ends.Sub(now))
		}
		if slices.ContainsFunc(debts, func(other *propose.Debt) bool { return joins(d.Debt, other.Debt) }) {
			ends = now
		}
		if d.Due = due(d.Debt, ends, now, len(r.config.Repositories) > 0); d.Due {
			// Without its schema, a custom resource's defaults look like changes, and the debt stalls until the next look.
			k, _ := r.kinds.Kind(ctx, d.Spec.Object.GroupVersionKind())
			d.Change = writeback.ChangeOf(d.Debt, k, r.live(ctx, d.Debt))
		}
	}
	slices.SortFunc(debts, func(a, b *propose.Debt) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name))
	})
	return debts, again, nil
}

func (r *reconciler) emergenciesEnd(ctx context.Context, debt *v1alpha1.Debt) (last time.Time) {
	var emergencies v1alpha1.EmergencyList
	_ = r.client.List(ctx, &emergencies, client.InNamespace(debt.Namespace), client.UnsafeDisableDeepCopy) // It reads the cache.
	for i := range emergencies.Items {
		if e := &emergencies.Items[i]; e.End().After(last) && isBehind(e, debt) {
			last = e.End()
		}
	}
	return last
}

// live reads an object only if its debt lacks a value. If it cannot, the debt stalls and says so.
func (r *reconciler) live(ctx context.Context, debt *v1alpha1.Debt) map[string]any {
	ref, object := debt.CurrentObject(), &unstructured.Unstructured{}
	object.SetGroupVersionKind(ref.GroupVersionKind())
	if !writeback.NeedsLive(debt) || r.server.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object) != nil {
		return nil
	}
	return object.Object
}

func (r *reconciler) work(ctx context.Context, name string, debts []*propose.Debt) error {
	var stall *writeback.Stall
	switch {
	case len(r.config.Repositories) == 0:
		stall = writeback.NewStall(writeback.RepositoryNotConfigured, "glassgate has no writeBack.repositories, so it opens no pull requests.")
	case name == "":
		stall = writeback.NewStall(writeback.NoApplication, "No Application is known to deploy this object.")
	}
	if stall != nil {
		for _, d := range debts {
			if d.Due {
				d.Answer = &propose.Answer{Stall: stall}
			}
		}
		return nil
	}
	// With no debts at all, one was deleted, and its pull request may be left.
	idle := func(d *propose.Debt) bool { return finished(d.Debt, r.now()) || !d.Due && d.Status.Settlement == nil }
	if len(debts) > 0 && !slices.ContainsFunc(debts, func(d *propose.Debt) bool { return !idle(d) }) {
		return nil
	}
	jobs, err := r.jobs(ctx, name, debts)
	for _, job := range jobs {
		err = errors.Join(err, job.Run(ctx))
	}
	return err
}

// jobs returns one for each Application of the name, whether it exists or a debt only names it.
func (r *reconciler) jobs(ctx context.Context, name string, debts []*propose.Debt) (map[v1alpha1.ApplicationReference]*propose.Job, error) {
	template, err := r.surroundings(ctx, name)
	if err != nil {
		return nil, err
	}
	jobs := map[v1alpha1.ApplicationReference]*propose.Job{}
	jobOf := func(ref v1alpha1.ApplicationReference) *propose.Job {
		if slices.ContainsFunc(template.Applications, func(a gitops.Application) bool { return ref.Kind == "" && a.Home == ref.Namespace }) {
			ref.Namespace = ""
		}
		if jobs[ref] == nil {
			jobs[ref] = new(template)
			jobs[ref].Name = ref
		}
		return jobs[ref]
	}
	for _, d := range debts {
		job := jobOf(*d.Status.Application)
		job.Debts = append(job.Debts, d)
	}
	for i, app := range template.Applications {
		if app.Ref.Name == name {
			jobOf(app.Ref).Application = &template.Applications[i]
		}
	}
	return jobs, nil
}

// surroundings is what all jobs have in common.
func (r *reconciler) surroundings(ctx context.Context, name string) (job propose.Job, err error) {
	job.Config, job.Engine, job.Memory = r.config, r.engine, &r.memory
	job.ReadConfigMap = cluster.ConfigMaps(r.server)
	if job.Applications, err = r.engine.List(ctx, r.listedSince(name)); err != nil {
		return job, err
	}
	var system corev1.Namespace
	if err := r.server.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return job, fmt.Errorf("reading the cluster's identity: %w", err)
	}
	job.ClusterID = string(system.UID)
	if job.Cluster, err = render.Discover(r.discovery); err != nil {
		return job, fmt.Errorf("asking the cluster for its versions: %w", err)
	}
	var changes v1alpha1.EmergencyChangeList
	err = r.client.List(ctx, &changes, client.UnsafeDisableDeepCopy)
	for _, change := range changes.Items {
		if change.Status.Settlement == nil && change.Spec.NotOwed == "" && !slices.Contains(job.OpenIncidents, change.Incident()) {
			job.OpenIncidents = append(job.OpenIncidents, change.Incident())
		}
	}
	return job, err
}
