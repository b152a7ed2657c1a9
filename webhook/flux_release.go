package webhook

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/webhook/internal/decide"
	"github.com/glassgate/glassgate/webhook/internal/hold"
	"github.com/glassgate/glassgate/webhook/internal/review"
	"github.com/glassgate/glassgate/webhook/internal/store"
)

// maxRelease bounds an unpacked record of a release.
const maxRelease = 16 << 20

func isReleaseRecord(object map[string]any) bool {
	return object["kind"] == "Secret" && object["type"] == "helm.sh/release.v1"
}

// noteRelease learns what Git has from the record of a release that helm-controller has just deployed.
func (w *webhook) noteRelease(ctx context.Context, request *review.Request, write *decide.Write) {
	status, _ := decide.Metadata(write.After, "labels", "status")
	if status != "deployed" || request.DryRun || !isReleaseRecord(write.After) || !w.unsettled.Any() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, store.LookupTimeout)
	defer cancel()
	manifests, namespace := readRelease(write.After)
	for _, manifest := range manifests {
		object := gitops.NewManifests(nil, namespace).Reference(manifest)
		object.Version = manifest.GroupVersionKind().Version
		if w.unsettled.Seen(object) && gitops.LabelledBy(manifest.GetLabels()) != nil {
			w.noteManifest(ctx, request, &decide.Write{Time: write.Time, Object: object, Operation: v1alpha1.OperationUpdate, After: manifest.Object})
		}
	}
}

func (w *webhook) noteManifest(ctx context.Context, request *review.Request, write *decide.Write) {
	records, err := w.unsettled.Of(ctx, write.Object)
	if err != nil || len(records) == 0 {
		return
	}
	// The writer of the record chooses all that is in it, so it must own the object by the debt's own account.
	recorded, claimed := records[len(records)-1].Spec.Application, fluxOwnerOf(write)
	if byOwner, _ := w.judgeWriter(ctx, request, write); !byOwner || recorded == nil || *recorded != *claimed {
		return
	}
	changes := hold.NoteDeclared(hold.Write{
		Time: write.Time, Object: write.Object, Incoming: write.After, ByOwner: true,
		Kind: w.kinds.of(ctx, &review.Request{}, write.Object.GroupVersionKind()), Sealer: w.key.Sealer(w.settings.Redactor, write.Object),
	}, records)
	w.warner("could not note what a release has")(w.notes.Store(ctx, records, changes))
}

// readRelease returns the manifests of a release, or as many as it can read. Helm
// keeps them in JSON that is zipped and in base64, which the Secret encodes again.
func readRelease(secret map[string]any) (manifests []*unstructured.Unstructured, namespace string) {
	encoded, _, _ := unstructured.NestedString(secret, "data", "release")
	stored, _ := base64.StdEncoding.DecodeString(encoded)
	plain, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(stored)))
	var release struct{ Namespace, Manifest string }
	if err != nil || json.NewDecoder(io.LimitReader(plain, maxRelease)).Decode(&release) != nil {
		return nil, ""
	}
	for document := range strings.SplitSeq(release.Manifest, "\n---\n") {
		manifest := &unstructured.Unstructured{}
		if yaml.Unmarshal([]byte(document), &manifest.Object) == nil && manifest.GetName() != "" {
			manifests = append(manifests, manifest)
		}
	}
	return manifests, release.Namespace
}
