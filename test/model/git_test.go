package model

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// commit gives a setting a new value in Git, and syncs.
func (s *sequence) commit() error {
	setting := pick(s, s.inPlay)
	next := s.newValue(setting)
	if same(next.content, s.git[setting].content) || s.agreesWithFix(setting, next) {
		return errSkipped
	}
	return s.syncWith(setting, next)
}

// agreesWithFix tells whether a commit has some of what the person wrote. That
// pays a part of the fix, which only an Application could settle.
func (s *sequence) agreesWithFix(setting *setting, next value) bool {
	f := s.fixes[setting]
	return f != nil && slices.ContainsFunc(s.written[setting], func(written value) bool {
		return same(written.content, next.content) || setting.composite && next.form != f.baseline.form && written.form != f.baseline.form
	})
}

// catchUp commits the first step of a fix that has gone on since: 5, after 2, 5, 8.
func (s *sequence) catchUp() error {
	setting := pick(s, s.inPlay)
	f := s.fixes[setting]
	if f == nil || len(f.steps) < 2 || len(setting.forms) > 1 || f.caughtUp {
		return errSkipped
	}
	baseline := f.baseline
	f.baseline, f.caughtUp = f.steps[0], true
	err := s.syncWith(setting, f.steps[0])
	if errors.Is(err, errSkipped) {
		f.baseline, f.caughtUp = baseline, false
	} else {
		s.paidInPart = true
	}
	return err
}

func (s *sequence) syncWith(setting *setting, next value) error {
	was := s.git[setting]
	s.git[setting] = next
	s.note("commit %s = %v", setting, next.content)
	err := s.sync()
	if errors.Is(err, errSkipped) {
		s.git[setting], s.steps = was, s.steps[:len(s.steps)-1]
	}
	return err
}

// sync checks promises 1 to 4 on one write of the engine.
func (s *sequence) sync() error {
	declared, declaredErr := s.declared()
	unheld, unheldErr := s.unheld()
	if apierrors.IsInvalid(declaredErr) || apierrors.IsInvalid(unheldErr) {
		return errSkipped // It would fail without glassgate too.
	}
	if err := errors.Join(declaredErr, unheldErr); err != nil {
		return err
	}
	for setting, f := range s.fixes {
		// An apply leaves alone what another manager owns, so such a commit would not replace the fix.
		if !same(f.baseline, s.git[setting]) && !same(setting.in(unheld), setting.in(declared)) {
			return errSkipped
		}
	}
	s.note("sync")
	got, err := s.write()
	if err != nil {
		return fmt.Errorf("the hold made a valid sync fail: %w", err)
	}
	s.learnBaselines(got)
	owed := len(s.fixes)
	want := s.expect(unheld, got)
	// A step that Git has caught up with counts for more than those that it has overruled.
	if owed > 0 && len(s.fixes) == 0 && !s.paidInPart {
		s.ending = v1alpha1.ResolutionSuperseded
	}
	if err := s.compare("the sync", got, want); err != nil {
		return err
	}
	if diff := cmp.Diff(body(unheld), body(got)); len(s.fixes) == 0 && diff != "" {
		return fmt.Errorf("nothing is owed, but the sync differs from its dry run:\n%s", diff)
	}
	return nil
}

func body(object *unstructured.Unstructured) []any {
	return []any{object.Object["spec"], object.Object["data"], object.GetLabels(), object.GetAnnotations()}
}

// learnBaselines takes the engine's first write for each baseline that was
// unknown. Where earlier records may have told it, Git may also have won.
func (s *sequence) learnBaselines(got *unstructured.Unstructured) {
	for setting, f := range s.fixes {
		if f.unknown && (!f.hinted || same(setting.in(got), setting.in(s.live))) {
			f.baseline = s.git[setting]
			s.seen = append(s.seen, "baseline learnt")
		}
		f.unknown = false
	}
}

// expect returns what a sync must store, and ends the fixes over which Git wins.
//
// Say that Git has a request of 20 and a limit of 40, and the person raised them
// to 60 and 80. A commit of the limit 70 gives 60 and 70. One of the limit 50
// gives 20 and 50, because 60 and 50 would be invalid.
func (s *sequence) expect(unheld, got *unstructured.Unstructured) *unstructured.Unstructured {
	want := unheld.DeepCopy()
	for setting, f := range s.fixes {
		switch fixed := setting.in(s.live); {
		case !same(f.baseline, s.git[setting]):
			s.seen = append(s.seen, "Git wins a setting")
			delete(s.fixes, setting)
		case s.subject.isSecret() && s.method == recreate && (fixed != nil || setting.in(got) != nil):
			// No record has a Secret's value. Only the removal of a key can be made again.
			s.seen = append(s.seen, "lost")
			s.lost = true
		case f.caughtUp:
			s.seen = append(s.seen, "held past an earlier step")
			setting.set(want, fixed)
		default:
			s.seen = append(s.seen, "held")
			setting.set(want, fixed)
		}
	}
	if !s.subject.fits(want) {
		s.seen = append(s.seen, "Git wins a group")
		for _, setting := range []*setting{s.subject.lower, s.subject.upper} {
			setting.set(want, setting.in(unheld))
			delete(s.fixes, setting)
		}
	}
	return want
}
