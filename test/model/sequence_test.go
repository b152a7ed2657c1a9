package model

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// A sequence is the history of one object, and what the model knows of it.
type sequence struct {
	*cluster

	ctx     context.Context
	number  int
	random  *rand.Rand
	subject *subject
	method  method
	ref     v1alpha1.ObjectReference
	// inPlay are the settings that change. They are few, so that steps meet.
	inPlay []*setting
	// taken has the numbers that were used. No two values have the same.
	taken map[int]bool

	git map[*setting]value
	// live is the object at the start of the current step.
	live  *unstructured.Unstructured
	fixes map[*setting]*fix
	// written has all that the person ever wrote to each setting.
	written map[*setting][]value
	// writes counts the person's writes, each of which was live.
	writes int
	// lost is set once a fix is owed and no longer live.
	lost bool
	// paidInPart is set once Git has caught up with a step of a fix.
	paidInPart bool
	// ending is how the last fix ended, where the model knows that.
	ending v1alpha1.Resolution

	// steps are for the message of a failure, and seen names what was checked.
	steps, seen []string
	failed      bool
}

// A fix is a setting that the person changed, and that is owed.
type fix struct {
	// baseline is Git's value, and before the live one, when the person first changed it.
	baseline value
	before   any
	steps    []value
	// caughtUp is set once Git has taken one of the earlier steps, which is then the baseline.
	caughtUp bool
	// unknown is set while only the engine's next write can tell the baseline.
	unknown bool
	// hinted is set if earlier records may tell it all the same.
	hinted bool
}

// newSequence gives each run of fifteen numbers every subject under every method.
func newSequence(ctx context.Context, c *cluster, seed uint64, number int) *sequence {
	s := &sequence{
		cluster: c, ctx: ctx, number: number, random: rand.New(rand.NewPCG(seed, uint64(number))),
		subject: subjects[number%len(subjects)], method: methods[number/len(subjects)%len(methods)],
		taken: map[int]bool{}, git: map[*setting]value{}, fixes: map[*setting]*fix{}, written: map[*setting][]value{},
	}
	kind := s.subject.kind
	s.ref = v1alpha1.ObjectReference{APIGroup: kind.Group, Version: kind.Version, Kind: kind.Kind, Namespace: c.namespace, Name: fmt.Sprint("s", number)}
	for len(s.git) == 0 || !s.subject.fits(s.manifest()) {
		for _, setting := range s.subject.settings {
			s.git[setting] = s.newValue(setting)
		}
	}
	s.inPlay = []*setting{pick(s, s.subject.settings), pick(s, s.subject.settings)}
	if s.subject.scaled != nil {
		s.inPlay = append(s.inPlay, pick(s, [][]*setting{{s.subject.scaled}, {s.subject.lower, s.subject.upper}})...)
	}
	for _, setting := range s.subject.settings {
		if slices.Contains(s.inPlay, setting) {
			s.note("Git starts with %s = %v", setting, s.git[setting].content)
		}
	}
	return s
}

func pick[T any](s *sequence, choices []T) T { return choices[s.random.IntN(len(choices))] }

func (s *sequence) newValue(setting *setting) value {
	n := 0
	for n == 0 || s.taken[n] {
		n = 11 + s.random.IntN(9000) // The defaults are below 11.
	}
	s.taken[n] = true
	form := s.random.IntN(len(setting.forms))
	return value{form, setting.forms[form](n)}
}

func (s *sequence) note(format string, args ...any) {
	s.steps = append(s.steps, fmt.Sprintf(format, args...))
}

// errSkipped tells that a step cannot be taken now, or that nothing is promised of it. It has changed nothing.
var errSkipped = errors.New("skipped")

// play takes some random steps, and then syncs.
func (s *sequence) play(steps int) error {
	s.note("(the controller is %s)", map[bool]string{true: "away", false: "running"}[s.away])
	if err := s.checkDebt(); err != nil {
		return err
	}
	choices := slices.Concat(
		slices.Repeat([]func() error{s.edit}, 5), slices.Repeat([]func() error{s.commit}, 4),
		[]func() error{s.sync, s.sync, s.autoscale, s.autoscale, s.scale, s.scale, s.catchUp, s.deleteAndCreate, s.revert, s.discard},
	)
	for steps > 0 {
		switch err := s.take(pick(s, choices)); {
		case err == nil:
			steps--
		case !errors.Is(err, errSkipped):
			return err
		}
	}
	if err := s.take(s.sync); !errors.Is(err, errSkipped) {
		return err
	}
	return nil
}

// take takes one step, and checks the debt. A lost fix waits until the
// controller has reported it, and is then discarded.
func (s *sequence) take(step func() error) error {
	if s.lost && s.away {
		return nil
	}
	if s.lost {
		step = s.discard
	}
	release := s.takeTurn()
	s.live = s.manifest()
	err := s.Client.Get(s.ctx, client.ObjectKeyFromObject(s.live), s.live)
	if err == nil {
		err = step()
	}
	release()
	if err != nil {
		return err
	}
	return s.checkDebt()
}

func (s *sequence) takeTurn() (release func()) {
	s.turns <- struct{}{}
	return func() { <-s.turns }
}

func same(a, b any) bool { return reflect.DeepEqual(a, b) }

// compare checks each setting of an object.
func (s *sequence) compare(what string, got, want *unstructured.Unstructured) error {
	var wrong []string
	for _, setting := range s.subject.settings {
		if !same(setting.in(got), setting.in(want)) {
			wrong = append(wrong, fmt.Sprintf("%s is %v, want %v", setting, setting.in(got), setting.in(want)))
		}
	}
	if wrong != nil {
		return fmt.Errorf("after %s, %s", what, strings.Join(wrong, ", and "))
	}
	return nil
}
