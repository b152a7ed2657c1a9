// Package model tests the hold and the debts against a model, with seeded
// random sequences of edits, commits and syncs on a real API server.
//
// A dry run is never held, so it shows what a sync would do without glassgate.
// The real sync must do the same, except that each fix whose setting Git has
// not changed stays live. After each step the Debt must show just those fixes.
//
// A failure prints its steps, and the flags that play it again. For a longer run:
//
//	go test -tags kustomize_disable_go_plugin_support ./test/model -seed 7 -sequences 240
package model

import (
	"flag"
	"strings"
	"sync"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of the sequences")
	sequences = flag.Int("sequences", 60, "how many sequences to play")
	only      = flag.Int("only", -1, "play only the sequence of this number")
)

// All sequences share one controller, so they go through these stretches together.
var stretches = []struct {
	steps int
	away  bool
}{{3, false}, {4, true}, {3, false}, {3, true}, {2, false}}

// cluster is what the sequences share.
type cluster struct {
	*harness.Env

	namespace                        string
	oncall, engine, flux, autoscaler *harness.Identity
	// away is set while the controller is not running.
	away bool
	// turns bounds the steps that run at once. An overloaded webhook would time out, and hold nothing.
	turns chan struct{}
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	env := harness.New(t, harness.Options{Glassgate: true})
	env.Apply(t, "", widgetCRD)
	c := &cluster{
		Env:        env,
		namespace:  env.Namespace(t, v1alpha1.ModeEnforce),
		oncall:     env.User(t, "oncall", "cluster-admin"),
		engine:     env.ServiceAccount(t, "argocd", "argocd-application-controller", "cluster-admin"),
		flux:       env.ServiceAccount(t, "flux-system", "kustomize-controller", "cluster-admin"),
		autoscaler: env.ServiceAccount(t, "kube-system", "autoscaler", "cluster-admin"),
		turns:      make(chan struct{}, 4),
	}
	c.oncall.Run(t, "kubectl-glassgate", "open", "-n", c.namespace, "--reason", "INC-1").OK()
	return c
}

func TestTheHoldAndTheDebtsFollowTheModel(t *testing.T) {
	c := newCluster(t)
	var playing []*sequence
	for number := range max(*sequences, *only+1) {
		if *only < 0 || number == *only {
			playing = append(playing, newSequence(t.Context(), c, *seed, number))
		}
	}
	together(t, playing, (*sequence).deploy)
	for _, stretch := range stretches {
		if stretch.away {
			c.Glassgate.Controller.Terminate()
		} else if c.away {
			harness.Must(t, c.Glassgate.Controller.Start(t.Context()))
		}
		c.away = stretch.away
		together(t, playing, func(s *sequence) error { return s.play(stretch.steps) })
	}
	seen := map[string]int{}
	for _, s := range playing {
		for _, what := range s.seen {
			seen[what]++
		}
	}
	t.Logf("%d sequences checked these: %v", len(playing), seen)
}

// together runs a part of each sequence that has not failed yet.
func together(t *testing.T, playing []*sequence, part func(*sequence) error) {
	var group sync.WaitGroup
	for _, s := range playing {
		if s.failed {
			continue
		}
		group.Go(func() {
			if err := part(s); err != nil {
				s.failed = true
				t.Errorf("-seed %d -only %d (%s, %s): %v\n  %s", *seed, s.number, s.subject.kind.Kind, s.method, err, strings.Join(s.steps, "\n  "))
			}
		})
	}
	group.Wait()
}
