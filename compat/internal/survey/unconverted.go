package survey

import (
	"context"
	"slices"
)

// losesWebhook tells that versions are converted today, and will be taken as they are.
func (s *survey) losesWebhook() bool { return s.Live.Webhook() && !s.Next.Webhook() }

// examineUnconverted judges an object whose CRD loses its conversion webhook.
//
// Say that v1alpha1 has spec.count, which the webhook calls spec.size at v1. An
// object that is still stored at v1alpha1 will be read at v1 with spec.count,
// which v1 prunes. One that is written at v1alpha1 loses it on the way to storage.
// So the object must fit the storage version as each of those versions shows it.
func (s *survey) examineUnconverted(ctx context.Context, o *object, listed, own string, r result) (result, error) {
	storage := s.Next.Storage()
	if !s.Next.Serves(own) || !s.Live.Serves(own) {
		own = s.base
	}
	if r.counted && own != listed {
		r.later = own
	}
	j := judge{survey: s, object: o, result: &r, read: listed, own: listed, target: storage}
	if listed == s.base {
		if manifest, applied := s.Applied[o.name]; applied && manifest.Object.GroupVersionKind().Version == storage {
			j.manifest = &manifest
		}
		err := j.run(ctx)
		return r, err
	}
	if listed != own && !slices.Contains(s.Live.Status.StoredVersions, listed) {
		return r, nil
	}
	err := j.prune(o.content(), storage)
	return r, err
}
