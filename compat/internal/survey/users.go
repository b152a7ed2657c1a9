package survey

import (
	"slices"

	"github.com/valyala/fastjson"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/crd"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// deployers names the Helm release of an object, and its Application unless this sync has it.
// These marks outlast a migration, which moves the object's managers to the storage version.
func (s *survey) deployers(o *object, own string, applied bool) (releases, applications []trait) {
	annotations := map[string]string{}
	if all := o.root.GetObject("metadata", "annotations"); all != nil {
		all.Visit(func(key []byte, value *fastjson.Value) { annotations[string(key)] = string(value.GetStringBytes()) })
	}
	if release := gitops.HelmRelease(annotations); release != "" {
		releases = []trait{{deployer: release}}
	}
	self := v1alpha1.ObjectReference{
		APIGroup: s.Live.Spec.Group, Kind: s.Live.Spec.Names.Kind,
		Namespace: string(o.root.GetStringBytes("metadata", "namespace")), Name: string(o.root.GetStringBytes("metadata", "name")),
	}
	if application := gitops.TrackedBy(self, annotations); application != nil && !applied {
		applications = []trait{{version: own, deployer: application.String()}}
	}
	return releases, applications
}

// checkMerge finds an object that its managers apply server-side today, and could no
// longer. That takes a new type of list, or managers at several versions.
func (j *judge) checkMerge() {
	var versions []string
	for _, m := range j.object.managers {
		if j.Next.Version(m.version) != nil && !slices.Contains(versions, m.version) {
			versions = append(versions, m.version)
		}
	}
	if j.Next.Webhook() || j.result.invalid != nil || !j.mergesAnew && len(versions) < 2 {
		return
	}
	for _, m := range j.object.managers {
		if !m.applies || !j.Live.Serves(m.version) || !j.Next.Serves(m.version) {
			continue
		}
		misfit := j.misfit(j.Next, j.strictNext, m.version, versions)
		if misfit != nil && j.misfit(j.Live, j.strictLive, m.version, versions) == nil {
			j.result.unmergeable = append(j.result.unmergeable, trait{
				version: versionOf([]byte(misfit.APIVersion)), field: anyItem(misfit.Field), message: misfit.Message, manager: m.manager,
			})
		}
	}
}

// misfit is why an apply at one version would fail under a CRD, or nil.
func (j *judge) misfit(d *crd.Definition, kinds map[string]*kind.Kind, at string, managed []string) *apply.Misfit {
	return apply.Readable(kinds[at], d.View(j.object.content(), j.read, at), managed)
}
