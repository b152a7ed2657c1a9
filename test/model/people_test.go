package model

import (
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

func (s *sequence) edit() error {
	return s.change("edit", pick(s, s.inPlay), func(object *unstructured.Unstructured) error {
		return s.put(client.WithFieldOwner(s.oncall.Client, "kubectl-edit"), object)
	})
}

func (s *sequence) scale() error {
	if !slices.Contains(s.inPlay, s.subject.scaled) {
		return errSkipped
	}
	return s.change("scale", s.subject.scaled, func(object *unstructured.Unstructured) error {
		return s.resize(s.oncall, "kubectl", object)
	})
}

// resize writes the scaled setting of an object, through the scale subresource where the kind has one.
func (s *sequence) resize(as *harness.Identity, manager string, object *unstructured.Unstructured) error {
	writer := client.WithFieldOwner(as.Client, manager)
	if s.subject.kind.Kind != "Deployment" {
		return writer.Patch(s.ctx, object, client.MergeFrom(s.live))
	}
	patch := fmt.Appendf(nil, `{"spec": {"replicas": %v}}`, s.subject.scaled.in(object))
	return writer.SubResource("scale").Patch(s.ctx, object, client.RawPatch(types.MergePatchType, patch))
}

func (s *sequence) deleteAndCreate() error {
	return s.change("delete and create with", pick(s, s.inPlay), func(object *unstructured.Unstructured) error {
		if err := s.oncall.Client.Delete(s.ctx, s.manifest()); err != nil {
			return err
		}
		s.writes++
		object.SetResourceVersion("")
		object.SetManagedFields(nil)
		return s.oncall.Client.Create(s.ctx, object, client.FieldOwner("kubectl-create"))
	})
}

// change has the person give a setting a new value.
func (s *sequence) change(verb string, setting *setting, write func(*unstructured.Unstructured) error) error {
	next, object := s.newValue(setting), s.live.DeepCopy()
	setting.set(object, next.content)
	stored := object.DeepCopy()
	if err := s.put(client.NewDryRunClient(s.Client), stored); apierrors.IsInvalid(err) {
		return errSkipped
	} else if err != nil {
		return err
	}
	declared, err := s.declared()
	if err != nil {
		return err
	}
	f := s.fixes[setting]
	if f == nil {
		drifted := !same(setting.in(s.live), setting.in(declared))
		f = &fix{baseline: s.git[setting], before: setting.in(s.live), unknown: drifted && s.method != clientSide, hinted: s.writes > 0}
	}
	undoes, matchesGit := same(setting.in(stored), f.before), same(setting.in(stored), setting.in(declared))
	// With no Application to ask, nothing settles a fix that Git has already.
	if same(setting.in(stored), setting.in(s.live)) || matchesGit && !undoes {
		return errSkipped
	}
	s.note("%s %s = %v", verb, setting, next.content)
	if err := write(object); err != nil {
		return fmt.Errorf("the person's write failed: %w", err)
	}
	s.writes++
	s.written[setting], f.steps = append(s.written[setting], next), append(f.steps, next)
	s.fixes[setting], s.ending = f, ""
	if undoes {
		delete(s.fixes, setting)
	}
	return nil
}

// autoscale makes drift. Over a fix it supersedes, which only a controller that sees it can tell.
func (s *sequence) autoscale() error {
	scaled := s.subject.scaled
	if !slices.Contains(s.inPlay, scaled) || s.fixes[scaled] != nil && (s.away || !s.subject.readable) {
		return errSkipped
	}
	next, object := s.newValue(scaled), s.live.DeepCopy()
	scaled.set(object, next.content)
	s.note("autoscale %s = %v", scaled, next.content)
	delete(s.fixes, scaled)
	return s.resize(s.autoscaler, "autoscaler", object)
}

func (s *sequence) revert() error {
	// A record has no value of a Secret to go back to.
	if s.away || len(s.fixes) == 0 || s.subject.isSecret() {
		return errSkipped
	}
	want := s.live.DeepCopy()
	for setting, f := range s.fixes {
		if f.caughtUp {
			return errSkipped
		}
		setting.set(want, f.before)
	}
	if !s.subject.fits(want) {
		return errSkipped
	}
	if err := s.plugin("revert"); err != nil {
		return err
	}
	s.writes++
	got := s.manifest()
	if err := s.Client.Get(s.ctx, client.ObjectKeyFromObject(got), got); err != nil {
		return err
	}
	return s.compare("the revert", got, want)
}

func (s *sequence) discard() error {
	if s.away || len(s.fixes) == 0 {
		return errSkipped
	}
	s.lost, s.ending = false, v1alpha1.ResolutionDiscarded
	return s.plugin("discard", "--reason", "not needed")
}

// plugin runs a command that ends all fixes.
func (s *sequence) plugin(command string, flags ...string) error {
	s.note("%s", command)
	s.seen = append(s.seen, command)
	clear(s.fixes)
	cmd, err := s.oncall.Command(s.ctx, "kubectl-glassgate", append([]string{command, "-n", s.namespace, s.ref.String()}, flags...)...)
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s failed: %w: %s", command, err, output)
	}
	return nil
}
