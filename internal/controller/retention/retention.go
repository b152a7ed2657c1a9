// Package retention deletes settled changes and ended emergencies once they are old.
package retention

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/cluster"
)

const (
	sweepEvery = time.Hour
	// readTimeout keeps a broken conversion webhook or aggregated API from stopping a sweep.
	readTimeout = 5 * time.Second
)

// sweeper deletes settled changes and ended emergencies once they are older than the retention.
type sweeper struct {
	// client reads from the cache, which has the emergencies and the open changes.
	client    client.Client
	server    client.Reader
	config    *rest.Config
	informers cache.Informers
	retention time.Duration
	now       func() time.Time
}

// Add adds the sweeper to a manager. It keeps records for the retention after they have ended.
func Add(mgr manager.Manager, retention time.Duration, now func() time.Time) error {
	return mgr.Add(sweeper{client: mgr.GetClient(), server: mgr.GetAPIReader(), config: mgr.GetConfig(), informers: mgr.GetCache(), retention: retention, now: now})
}

// Start sweeps until the context ends.
func (s sweeper) Start(ctx context.Context) error {
	if err := LogSize.follow(ctx, s.informers); err != nil {
		return fmt.Errorf("following the size of the log: %w", err)
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		before := s.now().Add(-s.retention)
		if err := errors.Join(s.sweepChanges(ctx, before), s.sweepEmergencies(ctx, before)); err == nil {
			log.FromContext(ctx).Info("Swept old records", "before", before)
		} else if ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Some old records were not deleted; the next sweep will try again")
		}
	}, min(sweepEvery, s.retention))
	return nil
}

// sweepChanges holds one record at a time, so its memory does not grow with the log. It measures what it leaves.
func (s sweeper) sweepChanges(ctx context.Context, before time.Time) error {
	reader, err := cluster.Connect(ctx, s.config)
	if err != nil {
		return err
	}
	var old []string
	var records, size int64
	err = reader.List(ctx, v1alpha1.GroupVersion.WithResource("emergencychanges"), func(record []byte) {
		var change metav1.PartialObjectMetadata
		_ = json.Unmarshal(record, &change) // What cannot be read is not settled, and stays.
		settlement := v1alpha1.SavedStatus(&change).Settlement
		if change.Labels[v1alpha1.LabelSettled] != "" && settlement.Time.Time.Before(before) {
			old = append(old, change.Name)
		} else {
			records, size = records+1, size+int64(len(record))
		}
	})
	if err != nil {
		return err
	}
	LogSize.set(records, size)
	for _, name := range old {
		if err := s.client.Delete(ctx, &v1alpha1.EmergencyChange{ObjectMeta: metav1.ObjectMeta{Name: name}}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting change %s: %w", name, err)
		}
	}
	return nil
}

func (s sweeper) sweepEmergencies(ctx context.Context, before time.Time) error {
	var emergencies v1alpha1.EmergencyList
	if err := s.client.List(ctx, &emergencies, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing emergencies: %w", err)
	}
	var changes v1alpha1.EmergencyChangeList
	if err := s.client.List(ctx, &changes, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing open changes: %w", err)
	}
	owing := map[string]bool{}
	for i := range changes.Items {
		owing[changes.Items[i].Spec.Emergency] = true
	}
	var errs []error
	for i := range emergencies.Items {
		emergency := &emergencies.Items[i]
		if !emergency.End().Before(before) || owing[emergency.Name] {
			continue
		}
		lingers, err := s.reasonLingers(ctx, emergency.Spec)
		if err == nil && !lingers {
			err = client.IgnoreNotFound(s.client.Delete(ctx, emergency))
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("emergency %s/%s: %w", emergency.Namespace, emergency.Name, err))
		}
	}
	return errors.Join(errs...)
}

// reasonLingers tells whether a reason could come back unasked. Only its
// emergency stops that from opening a new one. An annotation comes back from the
// object itself, through a saved copy, or from a revision, through `kubectl rollout undo`.
func (s sweeper) reasonLingers(ctx context.Context, spec v1alpha1.EmergencySpec) (bool, error) {
	carries := func(object metav1.Object) bool {
		return strings.TrimSpace(object.GetAnnotations()[v1alpha1.AnnotationEmergency]) == strings.TrimSpace(spec.Reason)
	}
	switch live, err := s.readMetadata(ctx, spec.Object); {
	case err != nil || live == nil:
		return false, err
	case carries(live):
		return true, nil
	case spec.Object.APIGroup != appsv1.GroupName:
		return false, nil
	}
	for _, kind := range []string{"ReplicaSetList", "ControllerRevisionList"} {
		var revisions metav1.PartialObjectMetadataList
		revisions.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(kind))
		if err := s.server.List(ctx, &revisions, client.InNamespace(spec.Object.Namespace)); err != nil && !apierrors.IsForbidden(err) {
			return false, fmt.Errorf("listing revisions: %w", err)
		}
		for i := range revisions.Items {
			if owner := metav1.GetControllerOf(&revisions.Items[i]); owner != nil && owner.Name == spec.Object.Name && carries(&revisions.Items[i]) {
				return true, nil
			}
		}
	}
	return false, nil
}

// readMetadata returns nil for an object that is gone, or that glassgate does not read.
func (s sweeper) readMetadata(ctx context.Context, ref v1alpha1.ObjectReference) (*metav1.PartialObjectMetadata, error) {
	if ref.APIGroup == "" && ref.Kind == "Secret" {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(ref.GroupVersionKind())
	err := s.server.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object)
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return object, nil
}
